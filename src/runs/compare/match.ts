// Which point of the old runs stands for which of the new.
import { byName, distinct, groupsOf } from "../../formats/stored/lists.js";
import { textOf } from "../../formats/stored/values.js";
import type { Point } from "../points.js";
import type { Curve } from "../report.js";
import { stampOf } from "../state.js";

export interface Placed {
  readonly curve: Curve;
  readonly point: Point;
}

export type Sides<Item> = readonly [old: Item, fresh: Item];

export interface Matches {
  readonly pairs: Sides<Placed>[];
  /** The points that only one side has. */
  readonly alone: Sides<Placed[]>;
}

/** Oldest first: by the run's stamp, else by the client's, else as they were found. */
export function byAge(a: Curve, b: Curve): number {
  const timeOf = ({ run }: Curve): string =>
    stampOf(run) ?? textOf(run.results[0]?.result.date) ?? "";
  return byName(timeOf(a), timeOf(b));
}

function keyOf({
  point: { job, workload, concurrency, rate, run },
}: Placed): Record<string, unknown> {
  const { name, model, isl, osl } = workload;
  // Without a plan, nothing else tells two workloads in one folder apart.
  const measured = (!run.plan.processes && workload.measured) || null;
  return { job, name, model, isl, osl, measured, concurrency, rate };
}

/** Two such jobs are held against each other, whatever their names. */
export function isOneJobEach(sides: Sides<readonly Curve[]>): boolean {
  return sides.every(
    (curves) => distinct(curves.map(({ job }) => job)).length === 1,
  );
}

export function matchPoints([old, fresh]: Sides<readonly Curve[]>): Matches {
  // A baseline is what worked last; of the new runs, a failure is news.
  let rest: Sides<Placed[]> = [latest(old, true), latest(fresh, false)];
  const pairs: Sides<Placed>[] = [];
  // Each round lets one more thing differ, and matches only what then has a single counterpart.
  const ignored: Record<string, null> = {};
  for (const key of [
    isOneJobEach([old, fresh]) ? "job" : "",
    "model",
    "name",
    "measured",
  ]) {
    ignored[key] = null;
    const found = soleMatches(rest, (placed) =>
      JSON.stringify({ ...keyOf(placed), ...ignored }),
    );
    const taken = new Set(found.flat());
    rest = [
      rest[0].filter((p) => !taken.has(p)),
      rest[1].filter((p) => !taken.has(p)),
    ];
    pairs.push(...found);
  }
  return { pairs, alone: rest };
}

function soleMatches(
  [old, fresh]: Sides<Placed[]>,
  key: (placed: Placed) => string,
): Sides<Placed>[] {
  const sole = (side: Placed[]): Placed[] =>
    groupsOf(side, key).flatMap((alike) => (alike.length > 1 ? [] : alike));
  const counterparts = new Map(
    sole(old).map((placed) => [key(placed), placed]),
  );
  return sole(fresh).flatMap((placed) => {
    const counterpart = counterparts.get(key(placed));
    return counterpart ? [[counterpart, placed] as const] : [];
  });
}

/** Each point once, from the latest run that has it. */
function latest(curves: readonly Curve[], prefersValid: boolean): Placed[] {
  const all = curves.flatMap((curve) =>
    curve.points.map((point) => ({ curve, point })),
  );
  return groupsOf(all, keyOf).map((alike) => {
    const inTurn = alike.toSorted((a, b) => byAge(a.curve, b.curve));
    return (
      inTurn.findLast(({ point }) => prefersValid && point.isValid) ??
      inTurn.at(-1) ??
      alike[0]
    );
  });
}
