import { createHash } from "node:crypto";
import type { Drift } from "../../engines/drift.js";
import type { Host, HostWithFlags } from "../model.js";
import { commandOf } from "./command.js";
import { dotenvOf } from "./dotenv.js";
import {
  accountsOf,
  bookedBy,
  keepsEnoughFree,
  type Ledger,
} from "./ledger.js";
import { startingPoint, type Holdings, type Transition } from "./observed.js";
import { orderSeats, type Restarts } from "./order.js";
import { overrideOf, type Override } from "./override.js";
import { readySeconds, serviceOf, type ServiceDefinition } from "./service.js";
import { shiftsOf, type Shift } from "./shifts.js";
import { failsBoot, type SizedSeat } from "./sizes.js";
import { planStack, type StackPlan } from "./stack.js";
import { rollbackOf, rolloutOf, type Procedure } from "./steps.js";

const DEFAULT_DRAIN_SECONDS = 60;

export interface SeatPlan extends SizedSeat {
  /** On each GPU; the largest, where its GPUs differ. */
  readonly footprint: number;
  readonly dotenv: Readonly<Record<string, string>>;
  /** Undefined in a stack with the user's own compose file. */
  readonly service: ServiceDefinition | undefined;
  readonly override: Override | undefined;
  /** A digest of all that makes the container. */
  readonly definition: string;
  readonly readySeconds: number;
  readonly drainSeconds: number;
  /** Undefined without an observed file. */
  readonly transition: Transition | undefined;
}

export interface HostPlan {
  readonly host: Host;
  /** Names the wanted state, whatever the order in which it is reached. */
  readonly id: string;
  readonly ledger: Ledger;
  /** The seats that run together: first as wanted, then around each seat that is off. */
  readonly shifts: readonly Shift[];
  readonly observedFree: Holdings | undefined;
  /** In file order. */
  readonly seats: readonly SeatPlan[];
  readonly order: readonly SeatPlan[];
  /** Undefined without an observed file, and where the wanted state does not fit. */
  readonly restarts: Restarts | undefined;
  /** Only those with a vLLM seat: the others are never touched. */
  readonly stacks: readonly StackPlan[];
  readonly rollout: Procedure;
  readonly rollback: Procedure;
  /** By seat, of those that have a `job`. */
  readonly drift?: ReadonlyMap<string, Drift>;
}

/** Plans whatever it is given. The plan is to be used only if `checkHostPlan` finds no error. */
export function planHost(host: HostWithFlags): HostPlan {
  const { recipe, observed } = host;
  const commands = host.seats.map((seat) => commandOf(recipe, seat));
  const { wanted, others } = shiftsOf(host, commands);
  const { ledger } = wanted;
  const sized = host.seats.flatMap((seat) =>
    (others.get(seat) ?? wanted).seats.filter((s) => s.seat === seat),
  );
  const start =
    observed && fits(host, ledger, wanted.seats)
      ? startingPoint(host, observed, ledger, sized)
      : undefined;
  const seats = sized.map((seat, position) =>
    planSeat(
      seat,
      sized,
      (others.get(seat.seat) ?? wanted).ledger,
      start?.transitions[position],
    ),
  );
  const restarts = start && orderSeats(ledger, start);
  const steps = restarts
    ? restarts.steps.flatMap((step) =>
        seats.filter(({ transition }) => transition === step),
      )
    : seats;
  // A seat that stops gives back its room and its port before another needs them.
  const order = steps.toSorted(
    (a, b) => Number(a.seat.runs) - Number(b.seat.runs),
  );
  const stacks = host.stacks.flatMap((stack) => planStack(stack, seats) ?? []);
  return {
    host,
    id: digest([
      stacks.map(({ stack, parts }) => [
        stack.settings.file,
        stack.ownCompose?.verbatim,
        ...parts,
        ...(stack.settings.profiles ?? []),
      ]),
      seats.map(({ definition }) => definition).sort(),
    ]),
    ledger,
    shifts: [
      wanted,
      ...[...others].flatMap(([seat, shift]) =>
        seat.state === "retired" ? [] : shift,
      ),
    ],
    observedFree: start?.free,
    seats,
    order,
    restarts,
    stacks,
    rollout: rolloutOf(order),
    rollback: rollbackOf(order),
  };
}

/** Whether the wanted state is whole and fits, so that a way to it can be looked for. */
function fits(
  { recipe }: Host,
  ledger: Ledger,
  seats: readonly SizedSeat[],
): boolean {
  return (
    recipe.isValid([]) &&
    [...ledger.values()].every(keepsEnoughFree) &&
    seats.every(
      (sized) =>
        accountsOf(ledger, sized.seat).length === sized.seat.gpus.length &&
        (sized.kvBytes === undefined ||
          (sized.kvBytes > 0 && sized.overhead)) &&
        !failsBoot(ledger, sized),
    )
  );
}

function planSeat(
  sized: SizedSeat,
  all: readonly SizedSeat[],
  ledger: Ledger,
  transition: Transition | undefined,
): SeatPlan {
  const { seat } = sized;
  const { compose, dir, project } = seat.stack.settings;
  const isGenerated = compose === undefined && seat.state !== "retired";
  const service = isGenerated ? serviceOf(sized) : undefined;
  const override = overrideOf(sized);
  const figures = [sized.kvBytes, sized.setsUtilization && sized.utilization];
  return {
    ...sized,
    footprint: Math.max(
      0,
      ...accountsOf(ledger, seat).map((a) => bookedBy(a, seat)),
    ),
    dotenv: dotenvOf(sized, all),
    service,
    override,
    definition: digest([
      dir,
      project,
      seat.service,
      service ?? seat.own?.data,
      figures,
      ...(override?.keys ? [override.keys] : []),
      ...(seat.runs ? [] : ["off"]),
    ]),
    readySeconds: readySeconds(seat),
    drainSeconds: seat.settings["drain-timeout"] ?? DEFAULT_DRAIN_SECONDS,
    transition,
  };
}

function digest(value: unknown): string {
  const hash = createHash("sha256").update(JSON.stringify(value));
  return hash.digest("hex").slice(0, 12);
}
