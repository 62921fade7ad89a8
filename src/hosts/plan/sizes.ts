// Each seat's pin and utilization, and the ledger that follows from them.
import { MIB, Refusal } from "../../recipe/scalars.js";
import {
  blockBytesOf,
  bytesFor,
  tokensIn,
  type TokenSize,
} from "../../models/kv.js";
import {
  maxLengthOf,
  type EngineSettings,
} from "../../engines/vllm/instance.js";
import { defaultUtilization } from "../../engines/vllm/memory/defaults.js";
import type { Estimate } from "../../engines/vllm/memory/estimate.js";
import { hasExtensibleCache } from "../../engines/vllm/memory/inputs.js";
import { ResolvedSettings } from "../../engines/vllm/settings.js";
import { tokenSizeOf } from "../../engines/vllm/kv-cache.js";
import {
  DEFAULT_UTILIZATION,
  LEAST_EXCESS,
  mibUp,
  shareOf,
} from "../memory.js";
import type { Host, Seat, Tenant } from "../model.js";
import { KV_FLAG, UTILIZATION_FLAG } from "../sizing-flags.js";
import type { SeatCommand } from "./command.js";
import { estimateSeat, gpuOf, overheadOf } from "./estimate.js";
import { fillGpus } from "./fill.js";
import {
  accountsOf,
  buildLedger,
  gpuThatFailsBoot,
  coveringUtilization,
  highestUtilization,
  keepsEnoughFree,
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
  /** For `kv-cache: fill`, its tightest GPU before the filling. */
  readonly gpuToFill: Account | undefined;
  /** Undefined without the model's configuration. A refusal says why there is none with it. */
  readonly estimate: Estimate | Refusal | undefined;
  /** As the host file gives it, else the estimate. */
  readonly overhead: number | undefined;
  /** What the ledger books for an unpinned seat beyond its utilization. */
  readonly excess: number;
  readonly utilization: number;
  /** False where vLLM sizes the cache from what is free, and asks for no share at boot. */
  readonly makesBootCheck: boolean;
  /** False where the figure is only a guess at what the user's compose file will do. */
  readonly setsUtilization: boolean;
}

interface Draft extends Pick<
  SizedSeat,
  "command" | "estimate" | "overhead" | "excess" | "tokenSize"
> {
  kvBytes: number | undefined;
  gpuToFill?: Account | undefined;
}

interface Sizes {
  readonly seats: SizedSeat[];
  readonly ledger: Ledger;
}

export function sizeSeats(host: Host, commands: readonly SeatCommand[]): Sizes {
  const drafts = commands.map((command) => draftOf(host, command));
  const sizes = settle(
    host,
    drafts.map((draft) => ({ ...draft })),
  );
  // An estimate refuses no host: where it finds no room, only what is certain is booked, and a check warns.
  if (drafts.every(({ excess }) => excess <= LEAST_EXCESS) || addsUp(sizes))
    return sizes;
  return settle(
    host,
    drafts.map((draft) => ({ ...draft, excess: LEAST_EXCESS })),
  );
}

function addsUp({ seats, ledger }: Sizes): boolean {
  return (
    [...ledger.values()].every(keepsEnoughFree) &&
    seats.every((sized) => sized.kvBytes !== 0 && !failsBoot(ledger, sized))
  );
}

/** The GPU on which a seat's boot check would fail. */
export function failsBoot(
  ledger: Ledger,
  { seat, utilization, makesBootCheck }: SizedSeat,
): Account | undefined {
  return makesBootCheck
    ? gpuThatFailsBoot(ledger, seat, utilization)
    : undefined;
}

function settle(host: Host, drafts: readonly Draft[]): Sizes {
  fill(host, drafts);
  const ledger = ledgerOf(host, drafts);
  const seats = drafts.map((draft): SizedSeat => {
    const { command, tokenSize, kvBytes, gpuToFill } = draft;
    const { seat } = command;
    const given = givenUtilization(command);
    return {
      ...draft,
      seat,
      kvTokens:
        kvBytes &&
        (tokenSize instanceof Refusal
          ? undefined
          : tokensIn(kvBytes, tokenSize)),
      gpuToFill,
      utilization: given ?? derivedUtilization(ledger, seat),
      makesBootCheck:
        kvBytes !== undefined ||
        !hasExtensibleCache(new ResolvedSettings(command.engine)),
      setsUtilization:
        given === undefined ||
        seat.settings["gpu-memory-utilization"] !== undefined ||
        seat.stack.settings.compose === undefined,
    };
  });
  return { seats, ledger };
}

function draftOf({ recipe, gpus }: Host, command: SeatCommand): Draft {
  const { seat } = command;
  const engine = { ...command.engine, gpu: gpuOf(gpus, seat) };
  const tokenSize = tokenSizeOf(engine, seat.settings["kv-bytes-per-token"]);
  const isPinned =
    seat.settings["kv-cache"] || !recipe.isValid([...seat.path, "kv-cache"]);
  const utilization = isPinned ? undefined : givenUtilization(command);
  const estimate = estimateSeat(engine, utilization);
  const known = estimate instanceof Refusal ? undefined : estimate;
  const beyond =
    known && utilization
      ? known.footprintBytes - shareOf(known.gpu.capacity, utilization)
      : 0;
  return {
    command,
    tokenSize,
    kvBytes: isPinned ? pinOf(seat, engine, tokenSize) : undefined,
    estimate,
    overhead:
      seat.settings.overhead ??
      (isPinned && known ? overheadOf(known) : undefined),
    excess: Math.max(LEAST_EXCESS, mibUp(beyond) * MIB),
  };
}

/** A cache that is still to be filled, or could not be sized, counts as 0. */
function pinOf(
  seat: Seat,
  engine: EngineSettings,
  size: TokenSize | Refusal,
): number {
  const request = seat.settings["kv-cache"];
  if (request?.kind === "bytes") return request.bytes;
  if (request?.kind !== "tokens" || size instanceof Refusal) return 0;
  const bytes = bytesFor(request.tokens, size);
  // vLLM keeps one block back, which a cache of just one request cannot spare.
  const isOneRequest = bytes === bytesFor(maxLengthOf(engine) ?? 0, size);
  return isOneRequest ? bytes + Math.ceil(blockBytesOf(size)) : bytes;
}

function ledgerOf(host: Host, drafts: readonly Draft[]): Ledger {
  const demands = drafts.map(
    ({ command, kvBytes, overhead = 0, excess }): [Tenant, Demand] => {
      const { seat } = command;
      const isValid = host.recipe.isValid([
        ...seat.path,
        "gpu-memory-utilization",
      ]);
      return [
        seat,
        kvBytes === undefined
          ? {
              utilization: isValid ? (givenUtilization(command) ?? 0) : 0,
              excess,
            }
          : { kvBytes, overhead },
      ];
    },
  );
  return buildLedger(host.gpus, new Map(demands), host.neighbours);
}

function fills({ settings }: Tenant): boolean {
  return settings["kv-cache"]?.kind === "fill";
}

function fill(host: Host, drafts: readonly Draft[]): void {
  const fillers = drafts.filter(({ command }) => fills(command.seat));
  if (fillers.length === 0) return;
  const ledger = ledgerOf(host, drafts);
  const pins = fillGpus(
    ledger,
    fillers.map(({ command: { seat }, tokenSize: size }) => ({
      tenant: seat,
      weight: seat.settings["fill-weight"] ?? 1,
      // Where a block's size is unknown, vLLM rounds down by itself.
      blockBytes: size instanceof Refusal ? MIB : Math.ceil(blockBytesOf(size)),
    })),
  );
  for (const draft of fillers) {
    const { seat } = draft.command;
    draft.kvBytes = pins.get(seat) ?? 0;
    [draft.gpuToFill] = accountsOf(ledger, seat).sort(
      (a, b) => a.free - a.gpu.keepFree - (b.free - b.gpu.keepFree),
    );
  }
}

/** Undefined where the plan is to derive it. */
function givenUtilization({ seat, engine }: SeatCommand): number | undefined {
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
  const byDefault = defaultUtilization(
    engine.version,
    !isPinned && hasExtensibleCache(new ResolvedSettings(engine)),
  );
  return Number(text) || (isPinned && variable ? undefined : byDefault);
}

// A GPU that is filled to the brim has no room for the next hundredth.
function derivedUtilization(ledger: Ledger, seat: Seat): number {
  const covering = coveringUtilization(ledger, seat);
  const isFilled = accountsOf(ledger, seat).some(({ bookings }) =>
    bookings.some(({ tenant }) => fills(tenant)),
  );
  if (!isFilled) return covering;
  return Math.max(0.01, Math.min(covering, highestUtilization(ledger, seat)));
}
