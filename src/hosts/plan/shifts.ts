// Seats that never run together share their room and their port. Each is sized beside those that it would run with.
import type { Host, Seat } from "../model.js";
import type { SeatCommand } from "./command.js";
import type { Ledger } from "./ledger.js";
import { sizeSeats, type SizedSeat } from "./sizes.js";

/** Seats that run at the same time. */
export interface Shift {
  readonly seats: readonly SizedSeat[];
  readonly ledger: Ledger;
}

/** The wanted state, and by each seat that is off, the state in which it would run. */
export function shiftsOf(
  host: Host,
  commands: readonly SeatCommand[],
): { wanted: Shift; others: Map<Seat, Shift> } {
  const shift = (isIn: (seat: Seat) => boolean): Shift =>
    sizeSeats(
      host,
      commands.filter(({ seat }) => isIn(seat)),
    );
  const others = commands
    .filter(({ seat }) => !seat.runs)
    .map(({ seat }): [Seat, Shift] => [
      seat,
      shift((other) => other === seat || wouldRunWith(seat, other)),
    ]);
  return { wanted: shift(({ runs }) => runs), others: new Map(others) };
}

/** Nothing says which seats a stopped one would replace. A profile replaces the stack's other profiles. */
function wouldRunWith(seat: Seat, other: Seat): boolean {
  if (seat.state !== "running" || other.state !== "running") return false;
  if (other.stack !== seat.stack || other.profiles.length === 0)
    return other.runs;
  return other.profiles.includes(seat.profiles[0] ?? "");
}
