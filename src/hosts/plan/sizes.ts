// Each seat's pin and utilization, and the ledger that follows from them.
import { MIB, Refusal } from "../../recipe/scalars.js";
import {
  bytesForTokens,
  tokensInBytes,
  type TokenSize,
} from "../../models/kv.js";
import { tokenSizeOf } from "../../engines/vllm/kv-cache.js";
import { DEFAULT_UTILIZATION } from "../memory.js";
import type { Host, Seat, Tenant } from "../model.js";
import { KV_FLAG, UTILIZATION_FLAG } from "../sizing-flags.js";
import type { SeatCommand } from "./command.js";
import { fillCards } from "./fill.js";
import {
  accountsOf,
  buildLedger,
  coveringUtilization,
  highestUtilization,
  type Account,
  type Demand,
  type Ledger,
} from "./ledger.js";

export interface SizedSeat {
  readonly seat: Seat;
  readonly command: SeatCommand;
  /** On each GPU. Undefined for an unpinned seat. */
  readonly kvBytes: number | undefined;
  readonly kvTokens: number | undefined;
  /** A refusal says why it is not known. */
  readonly tokenSize: TokenSize | Refusal;
  /** For `kv-cache: fill`, its tightest card before the filling. */
  readonly cardToFill: Account | undefined;
  readonly utilization: number;
  /** False where the figure is only a guess at what the user's compose file will do. */
  readonly setsUtilization: boolean;
}

interface Draft {
  readonly command: SeatCommand;
  readonly size: TokenSize | Refusal;
  kvBytes: number | undefined;
  cardToFill?: Account | undefined;
}

export function sizeSeats(
  host: Host,
  commands: readonly SeatCommand[],
): { seats: SizedSeat[]; ledger: Ledger } {
  const drafts = commands.map((command) => draftOf(host, command));
  fill(host, drafts);
  const ledger = ledgerOf(host, drafts);
  const seats = drafts.map(
    ({ command, size, kvBytes, cardToFill }): SizedSeat => {
      const { seat } = command;
      const given = givenUtilization(command);
      return {
        seat,
        command,
        kvBytes,
        kvTokens:
          kvBytes &&
          (size instanceof Refusal
            ? undefined
            : tokensInBytes(kvBytes, size.bytes, size.block)),
        tokenSize: size,
        cardToFill,
        utilization: given ?? derivedUtilization(ledger, seat),
        setsUtilization:
          given === undefined ||
          seat.settings["gpu-memory-utilization"] !== undefined ||
          seat.stack.settings.compose === undefined,
      };
    },
  );
  return { seats, ledger };
}

/** A cache that is still to be filled, or could not be sized, counts as 0. */
function draftOf({ recipe }: Host, command: SeatCommand): Draft {
  const { seat } = command;
  const request = seat.settings["kv-cache"];
  const size = tokenSizeOf(command.engine, seat.settings["kv-bytes-per-token"]);
  if (!request) {
    const wasRefused = !recipe.isSound([...seat.path, "kv-cache"]);
    return { command, size, kvBytes: wasRefused ? 0 : undefined };
  }
  if (request.kind === "bytes")
    return { command, size, kvBytes: request.bytes };
  if (request.kind === "fill" || size instanceof Refusal)
    return { command, size, kvBytes: 0 };
  const kvBytes = bytesForTokens(request.tokens, size.bytes, size.block);
  return { command, size, kvBytes };
}

function ledgerOf(host: Host, drafts: readonly Draft[]): Ledger {
  const demands = drafts.map(({ command, kvBytes }): [Tenant, Demand] => {
    const { seat } = command;
    const isSound = host.recipe.isSound([
      ...seat.path,
      "gpu-memory-utilization",
    ]);
    return [
      seat,
      kvBytes === undefined
        ? { utilization: isSound ? (givenUtilization(command) ?? 0) : 0 }
        : { kvBytes, overhead: seat.settings.overhead ?? 0 },
    ];
  });
  return buildLedger(host.cards, new Map(demands), host.neighbours);
}

function fills({ settings }: Tenant): boolean {
  return settings["kv-cache"]?.kind === "fill";
}

function fill(host: Host, drafts: readonly Draft[]): void {
  const fillers = drafts.filter(({ command }) => fills(command.seat));
  if (fillers.length === 0) return;
  const ledger = ledgerOf(host, drafts);
  const pins = fillCards(
    ledger,
    fillers.map(({ command: { seat }, size }) => ({
      tenant: seat,
      weight: seat.settings["fill-weight"] ?? 1,
      // Where a block's size is unknown, vLLM rounds down by itself.
      blockBytes:
        size instanceof Refusal ? MIB : Math.ceil(size.bytes * size.block),
    })),
  );
  for (const draft of fillers) {
    const { seat } = draft.command;
    draft.kvBytes = pins.get(seat) ?? 0;
    [draft.cardToFill] = accountsOf(ledger, seat).sort(
      (a, b) => a.free - a.card.keepFree - (b.free - b.card.keepFree),
    );
  }
}

/** Undefined where the plan is to derive it. */
function givenUtilization({ seat }: SeatCommand): number | undefined {
  const stated = seat.settings["gpu-memory-utilization"];
  if (stated !== undefined) return stated;
  const isPinned = seat.settings["kv-cache"] !== undefined;
  if (!seat.own?.vllm) return isPinned ? undefined : DEFAULT_UTILIZATION;

  const { variable, text } = seat.own.vllm.flags.get(UTILIZATION_FLAG) ?? {};
  const pin = seat.own.vllm.flags.get(KV_FLAG);
  // A utilization that sized the cache until now says nothing of the pinned seat.
  const wasUnpinned =
    pin?.variable !== seat.kvCacheKey && !parseFloat(pin?.text ?? "");
  if (isPinned && (wasUnpinned || variable === seat.utilizationKey))
    return undefined;
  return (
    Number(text) || (isPinned && variable ? undefined : DEFAULT_UTILIZATION)
  );
}

// A card that is filled to the brim has no room for the next hundredth.
function derivedUtilization(ledger: Ledger, seat: Seat): number {
  const covering = coveringUtilization(ledger, seat);
  const isFilled = accountsOf(ledger, seat).some(({ bookings }) =>
    bookings.some(({ tenant }) => fills(tenant)),
  );
  if (!isFilled) return covering;
  return Math.max(0.01, Math.min(covering, highestUtilization(ledger, seat)));
}
