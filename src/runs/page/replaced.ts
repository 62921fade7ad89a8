// Which runs are old. Their points are drawn, but compete for nothing.
import { groupsOf } from "../../formats/stored/lists.js";
import { deploymentOf } from "../choose/choices.js";
import { byAge } from "../compare/match.js";
import { loadText, type Point } from "../points.js";
import type { Curve } from "../report.js";

export interface Replaced {
  readonly curves: ReadonlySet<Curve>;
  readonly points: ReadonlySet<Point>;
}

/** The baseline, and each point whose job has since measured that load again, or that workload on other engines. */
export function replacedOf(
  all: readonly Curve[],
  baseline: readonly Curve[] = [],
): Replaced {
  const curves = new Set(baseline);
  const points = new Set(baseline.flatMap((curve) => curve.points));
  const others = all.filter((curve) => !curves.has(curve));
  for (const own of groupsOf(others, ({ job }) => job)) {
    const inTurn = own.toSorted(byAge);
    for (const [turn, curve] of inTurn.entries()) {
      const later = inTurn
        .slice(turn + 1)
        .filter(({ run }) => run !== curve.run);
      const gone = replacedBy(curve.points, later);
      for (const point of gone) points.add(point);
      if (later.length > 0 && gone.length === curve.points.length)
        curves.add(curve);
    }
  }
  return { curves, points };
}

function replacedBy(
  points: readonly Point[],
  later: readonly Curve[],
): readonly Point[] {
  const [first] = points;
  const rivals = later.filter(
    ({ points: [own] }) => own && first && askedOf(own) === askedOf(first),
  );
  const enginesOf = (point: Point | undefined): string =>
    JSON.stringify(point && deploymentOf({ point }));
  if (rivals.some((rival) => enginesOf(rival.points[0]) !== enginesOf(first)))
    return points;
  const loads = new Set(rivals.flatMap((rival) => rival.points.map(loadText)));
  return points.filter((point) => loads.has(loadText(point)));
}

/** Without a plan, only the measured lengths tell workloads apart. */
function askedOf({ workload, run }: Point): string {
  const { measured, ...asked } = workload;
  return JSON.stringify([asked, run.plan.processes ? null : measured]);
}
