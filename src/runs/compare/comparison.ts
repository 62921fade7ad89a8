// Two sets of runs, point by point.
import { distinct, groupsOf } from "../../formats/stored/lists.js";
import type { Curve } from "../report.js";
import type { Run } from "../runs.js";
import { gapsOf } from "./gate.js";
import { comparePoint, type ComparedPoint, type Rules } from "./judge.js";
import { byAge, matchPoints, type Placed, type Sides } from "./match.js";
import { compareScores, type ComparedScore } from "./scores.js";

/** One setting or version that two runs do not share. */
export interface Difference {
  readonly scope: string;
  readonly subject: string;
  readonly before: string | undefined;
  readonly after: string | undefined;
}

export type Differ = (job: string, runs: Sides<Run>) => Difference[];

export interface Comparison {
  readonly rules: Rules;
  readonly points: readonly ComparedPoint[];
  readonly alone: Sides<readonly Placed[]>;
  readonly scores: readonly ComparedScore[];
  /** What else fails the gate, as sentences. */
  readonly gaps: readonly string[];
  /** Each once, with the new curves that have it. */
  readonly differences: readonly { difference: Difference; curves: Curve[] }[];
}

export function compareCurves(
  sides: Sides<readonly Curve[]>,
  rules: Rules,
  differ: Differ,
): Comparison {
  const { pairs, alone } = matchPoints(sides);
  const curvePairs = [
    ...pairs.map(([old, fresh]) => [old.curve, fresh.curve] as const),
    ...scoredPairs(sides),
  ];
  const runPairs = groupsOf(curvePairs, (pair) =>
    pair.map(({ run }) => run.folder.path),
  );
  const differences = runPairs.flatMap((alike) => {
    const [[old, fresh]] = alike;
    const curves = distinct(alike.map(([, curve]) => curve));
    return differ(fresh.job, [old.run, fresh.run]).map((difference) => ({
      difference,
      curves,
    }));
  });
  const compared = {
    rules,
    points: pairs.map((pair) => comparePoint(pair, rules)),
    alone,
    scores: runPairs.flatMap(([pair]) => compareScores(pair, rules.limit)),
    differences: groupsOf(differences, ({ difference }) => difference).map(
      (alike) => ({
        difference: alike[0].difference,
        curves: alike.flatMap(({ curves }) => curves),
      }),
    ),
  };
  return { ...compared, gaps: gapsOf(sides, compared) };
}

/** A run with no points is matched by its job alone, for its scores. */
function scoredPairs([old, fresh]: Sides<readonly Curve[]>): Sides<Curve>[] {
  const latest = (curves: readonly Curve[]): Map<string, Curve> =>
    new Map(curves.toSorted(byAge).map((curve) => [curve.job, curve]));
  const earlier = latest(old.filter(({ run }) => run.scores.size > 0));
  return [...latest(fresh)].flatMap(([job, curve]) => {
    const counterpart = earlier.get(job);
    return counterpart &&
      [counterpart, curve].some(({ points }) => points.length === 0)
      ? [[counterpart, curve] as const]
      : [];
  });
}

/** The latest run of each job that has several, and the earlier ones. */
export function latestAgainstEarlier(curves: readonly Curve[]): Sides<Curve[]> {
  const measured = curves.filter(({ points }) => points.length > 0);
  const [old, fresh]: Sides<Curve[]> = [[], []];
  for (const own of groupsOf(measured, ({ job }) => job)) {
    const last = own.toSorted(byAge).at(-1)?.run;
    if (own.every(({ run }) => run === last)) continue;
    for (const curve of own) (curve.run === last ? fresh : old).push(curve);
  }
  return [old, fresh];
}
