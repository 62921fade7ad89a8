// What the observed file says each GPU holds now, and what the rollout will do to each seat.
import { MIB } from "../../recipe/scalars.js";
import type { Host, Observed, Tenant } from "../model.js";
import type { ObservedSeat } from "../observed-schema.js";
import { accountsOf, bookedBy, footprintOn, type Ledger } from "./ledger.js";
import type { SizedSeat } from "./sizes.js";
import type { SeatChange } from "./types.js";

/** Bytes by GPU index. */
export type Holdings = ReadonlyMap<number, number>;

export interface Transition {
  readonly sized: SizedSeat;
  readonly seen: ObservedSeat | undefined;
  readonly before: Holdings;
  readonly after: Holdings;
  readonly change: SeatChange;
}

export interface StartingPoint {
  /** Each GPU's free bytes, which may be negative in a hand-written file. */
  readonly free: Holdings;
  readonly transitions: readonly Transition[];
}

export function startingPoint(
  host: Host,
  observed: Observed,
  ledger: Ledger,
  seats: readonly SizedSeat[],
): StartingPoint {
  const transitions = seats.map((s) => transitionOf(s, observed, ledger));
  const holdings = [
    ...transitions.map(({ before }) => before),
    ...host.neighbours.map((neighbour) =>
      held(seenAs(observed, neighbour), neighbour.gpus, () =>
        Number(neighbour.settings.memory),
      ),
    ),
    ...strangers(host, observed).map(([, holding]) => holding),
    ...observed.strays.map(({ gpu, used }) => new Map([[gpu, used]])),
  ];
  const free = [...ledger].map(([gpu, { capacity }]): [number, number] => [
    gpu,
    holdings.reduce((left, of) => left - (of.get(gpu) ?? 0), capacity),
  ]);
  return { free: new Map(free), transitions };
}

export function seenAs(
  observed: Observed | undefined,
  { name }: Tenant,
): ObservedSeat | undefined {
  return observed && Object.hasOwn(observed.seats, name)
    ? observed.seats[name]
    : undefined;
}

export function isDown(seen: ObservedSeat | undefined): boolean {
  return seen?.health === "stopped" || seen?.health === "absent";
}

/** `estimate` gives what a GPU is taken to hold where the file does not say. */
export function held(
  seen: ObservedSeat | undefined,
  plannedGpus: readonly number[],
  estimate: (gpu: number) => number,
): Holdings {
  if (isDown(seen)) return new Map();
  const { used, gpus = plannedGpus } = seen ?? {};
  return new Map(
    typeof used === "object"
      ? Object.entries(used).map(([gpu, bytes]) => [Number(gpu), bytes])
      : gpus.map((gpu) => [gpu, used ?? estimate(gpu)]),
  );
}

function transitionOf(
  sized: SizedSeat,
  observed: Observed,
  ledger: Ledger,
): Transition {
  const { seat } = sized;
  const seen = seenAs(observed, seat);
  const after = new Map(
    (seat.runs ? accountsOf(ledger, seat) : []).map((a) => [
      a.gpu.index,
      bookedBy(a, seat),
    ]),
  );
  const before = seen
    ? held(seen, seat.gpus, (gpu) =>
        estimateFootprint(sized, seen, ledger.get(gpu)?.capacity ?? 0),
      )
    : new Map<number, number>();
  const change = changeOf(sized, seen, before, after);
  return { sized, seen, before, after, change };
}

function estimateFootprint(
  { kvBytes: wanted, utilization, overhead, excess }: SizedSeat,
  seen: ObservedSeat,
  capacity: number,
): number {
  const seenUtilization = seen["gpu-memory-utilization"];
  const kvBytes = seen["kv-cache"] ?? (seenUtilization ? undefined : wanted);
  return footprintOn(
    capacity,
    kvBytes === undefined || overhead === undefined
      ? { utilization: seenUtilization ?? utilization, excess }
      : { kvBytes, overhead },
  );
}

function changeOf(
  sized: SizedSeat,
  seen: ObservedSeat | undefined,
  before: Holdings,
  after: Holdings,
): SeatChange {
  if (!sized.seat.runs) return before.size > 0 ? "stop" : "none";
  if (!seen || before.size === 0) return "new";
  const gpus = [...new Set([...before.keys(), ...after.keys()])];
  if (gpus.length > Math.min(before.size, after.size)) return "move";
  if (runsAsWanted(sized, seen)) return "none";
  // With the same pin, the margin in its overhead is no growth.
  if (
    seen.pinned !== false &&
    sized.kvBytes &&
    seen["kv-cache"] === sized.kvBytes
  )
    return "restart";
  const growth = gpus.map((g) => (after.get(g) ?? 0) - (before.get(g) ?? 0));
  if (growth.some((bytes) => bytes >= MIB)) return "grow";
  return growth.some((bytes) => bytes <= -MIB) ? "shrink" : "restart";
}

/** As far as the file says. It must at least give the setting that sizes the cache. */
function runsAsWanted(sized: SizedSeat, seen: ObservedSeat): boolean {
  const { kvBytes, utilization, seat } = sized;
  const agrees = <T>(observed: T | undefined, wanted: T | undefined): boolean =>
    observed === undefined || wanted === undefined || observed === wanted;
  return (
    (kvBytes === undefined
      ? seen["gpu-memory-utilization"] !== undefined
      : seen["kv-cache"] === kvBytes) &&
    agrees(seen.pinned, kvBytes !== undefined) &&
    agrees(seen["gpu-memory-utilization"], utilization) &&
    agrees(seen["max-model-len"], sized.command.maxModelLen) &&
    agrees(seen.image, seat.settings.image) &&
    agrees(
      seen.model,
      sized.seat.settings.model?.path ?? seat.settings.model?.name,
    ) &&
    agrees(seen.port, seat.settings.port) &&
    seen.health !== "unhealthy"
  );
}

/** Seats that were seen running, and that the host file does not have. The rollout leaves them so. */
export function strangers(
  host: Host,
  observed: Observed | undefined,
): [string, Holdings][] {
  const known = [...host.seats, ...host.neighbours].map(({ name }) => name);
  return Object.entries(observed?.seats ?? {})
    .filter(([name, seen]) => !known.includes(name) && !isDown(seen))
    .map(([name, seen]) => [name, held(seen, [], () => 0)]);
}

/** A GPU's free memory before the rollout: as measured, else as the seats' figures add up. */
export function observedFreeOn(
  observed: Observed | undefined,
  computed: Holdings | undefined,
  gpu: number,
): number | undefined {
  const measured = observed?.gpus.find(({ index }) => index === gpu)?.free;
  return measured ?? computed?.get(gpu);
}
