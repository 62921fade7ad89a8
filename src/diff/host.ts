// What differs between two plans of one host, and which seats restart for it.
import { exactSize } from "../hosts/memory.js";
import { distinct } from "../formats/stored/lists.js";
import { itemsOf, recordsOf, type Fields } from "../formats/stored/values.js";
import type { Change } from "./change.js";
import { compareProgram, withoutEchoes } from "./command.js";
import {
  at,
  both,
  compareFields,
  compareValues,
  keyed,
  without,
  type Pair,
} from "./values.js";

export interface Restart {
  readonly seat: string;
  /** `observed`: its plan is the same, but the observed file says that the host runs something else. */
  readonly cause: "new" | "changed" | "observed" | "stopped";
}

type Members = Pair<Map<string, Fields>>;

const FIGURES = new Map([
  ["kvBytes", "kv-cache"],
  ["gpuMemoryUtilization", "gpu-memory-utilization"],
]);
/** Where a seat's plan repeats those figures. */
const REPEATS = /^(?:dotenv\.|--kv-cache-memory|--gpu-memory-utilization$)/;

export function membersOf(plans: Pair, list: string, key = "name"): Members {
  return both(at(plans, list), (v) => keyed(recordsOf(v), (item) => item[key]));
}

export function namesIn(members: Members): string[] {
  return distinct(members.toReversed().flatMap((side) => [...side.keys()]));
}

/** In the order of the rollout. */
export function restartsOf(plans: Pair): Restart[] {
  const [before, after] = membersOf(plans, "seats");
  const order = itemsOf(plans[1].order).map(String);
  return distinct([...order, ...after.keys()]).flatMap((seat): Restart[] => {
    const [was, is] = [before.get(seat), after.get(seat)];
    if (!is) return [];
    if (!runs(is)) {
      const stops = (was && runs(was)) || is.change === "stop";
      return stops ? [{ seat, cause: "stopped" }] : [];
    }
    if (!was || !runs(was)) return [{ seat, cause: "new" }];
    if (isRedefined([was, is])) return [{ seat, cause: "changed" }];
    const isDue = ![undefined, "none", "unknown"].some((v) => v === is.change);
    return isDue ? [{ seat, cause: "observed" }] : [];
  });
}

/** Older plans have no `state`. */
export function runs({ state = "running" }: Fields): boolean {
  return state === "running";
}

function isRedefined(seats: Pair): boolean {
  const [before, after] = at(seats, "definition");
  return before && after
    ? before !== after
    : compareFields("", without(seats, "change", "state")).length > 0;
}

/** All but the order of restarts and the GPUs' free memory, which have places of their own. */
export function compareHost(plans: Pair): Change[] {
  const worded = ["seats", "gpus", "order", "rollout", "leftRunning"];
  const changes = [
    ...compareEach(membersOf(plans, "seats"), "", compareSeat),
    ...compareEach(membersOf(plans, "gpus", "index"), "GPU ", (scope, pair) =>
      compareFields(scope, without(pair, "freeMiB")),
    ),
    ...compareFields("host", without(plans, ...worded)),
  ];
  // Both follow from any other change, so they are news only on their own.
  return changes.length > 0
    ? changes
    : ["order", "rollout"].flatMap((k) =>
        compareValues("host", k, at(plans, k)),
      );
}

function compareEach(
  members: Members,
  prefix: string,
  compare: (scope: string, pair: Pair) => Change[],
): Change[] {
  return namesIn(members).flatMap((name) => {
    const [before, after] = both(members, (side) => side.get(name));
    const scope = prefix + name;
    return before && after
      ? compare(scope, [before, after])
      : compareValues(scope, "", both([before, after], outline));
  });
}

function outline(member: Fields | undefined): unknown {
  if (!member?.argv) return member;
  const gpus = itemsOf(member.gpus).join(", ");
  return `seat on GPU ${gpus}: ${itemsOf(member.argv).join(" ")}`;
}

function compareSeat(scope: string, pair: Pair): Change[] {
  const changes = withoutEchoes(
    compareProgram(
      scope,
      without(
        both(pair, (seat) => ({ state: "running", ...seat })),
        "definition",
        "change",
      ),
    ),
    (a, b) => REPEATS.test(a.subject) && FIGURES.has(b.subject),
  );
  if (changes.length > 0) return changes.map(inRecipeWords);
  return [
    ...compareValues(
      scope,
      "digest of its Compose service",
      at(pair, "definition"),
    ),
    ...compareValues(scope, "step by the observed file", at(pair, "change")),
  ];
}

function inRecipeWords(change: Change): Change {
  const subject = FIGURES.get(change.subject) ?? change.subject;
  if (change.subject !== "kvBytes") return { ...change, subject };
  const size = (bytes: string | undefined): string =>
    Number(bytes) >= 0 ? exactSize(Number(bytes)) : "unpinned";
  const [before, after] = both([change.before, change.after], size);
  return { ...change, subject, before, after };
}
