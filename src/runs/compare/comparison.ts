// Two sets of runs, point by point.
import { distinct, groupsOf } from "../../formats/stored/lists.js";
import type { Score } from "../content.js";
import { basisOf, shownFigure } from "../measures.js";
import type { Point } from "../points.js";
import { rangeOf, spreadOf } from "../repeats.js";
import type { Curve } from "../report.js";
import type { Run } from "../runs.js";
import { byAge, matchPoints, type Placed, type Sides } from "./match.js";

/** The figures that are compared, each with the sign of a gain. */
export const COMPARED: Readonly<Record<string, 1 | -1>> = {
  tput_per_gpu: 1,
  output_tput_per_gpu: 1,
  median_intvty: 1,
  median_ttft: -1,
  p99_ttft: -1,
  median_e2el: -1,
  tokens_per_joule: 1,
};

/** In per cent. A smaller change is no news. */
export const LEAST_CHANGE = 1;

export interface Rules {
  readonly judged: readonly string[];
  /** The greatest loss that passes, in per cent. */
  readonly limit?: number;
}

export interface FigureChange {
  readonly old: number;
  readonly new: number;
  readonly percent: number;
  /** The wider of the two sides', in per cent. Null where neither has repeats. */
  readonly spread: number | null;
  /** Whether the repeats of the two sides overlap. */
  readonly withinSpread: boolean | null;
}

export interface ComparedPoint {
  readonly sides: Sides<Placed>;
  readonly figures: Readonly<Record<string, FigureChange>>;
  readonly verdict: "worse" | "better" | "same" | "broke" | "mended" | "failed";
  readonly isPastLimit: boolean;
}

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
  readonly scores: readonly { curve: Curve; sides: Sides<Score> }[];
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
  return {
    rules,
    points: pairs.map((pair) => comparePoint(pair, rules)),
    alone,
    scores: runPairs.flatMap(([[old, curve]]) =>
      [...curve.run.scores].flatMap(([name, score]) => {
        const before = old.run.scores.get(name);
        return before ? { curve, sides: [before, score] as const } : [];
      }),
    ),
    differences: groupsOf(differences, ({ difference }) => difference).map(
      (alike) => ({
        difference: alike[0].difference,
        curves: alike.flatMap(({ curves }) => curves),
      }),
    ),
  };
}

/** Runs with scores and no points are matched by their job alone. */
function scoredPairs([old, fresh]: Sides<readonly Curve[]>): Sides<Curve>[] {
  const latest = (curves: readonly Curve[]): Map<string, Curve> =>
    new Map(
      curves
        .filter(({ run, points }) => run.scores.size > 0 && points.length === 0)
        .sort(byAge)
        .map((curve) => [curve.job, curve]),
    );
  const earlier = latest(old);
  return [...latest(fresh)].flatMap(([job, curve]) => {
    const counterpart = earlier.get(job);
    return counterpart ? [[counterpart, curve] as const] : [];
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

/** How much better a figure is, in per cent: nothing, where the spread covers its change. */
export function gainOf(name: string, change: FigureChange | undefined): number {
  return !change || change.withinSpread
    ? 0
    : change.percent * (COMPARED[name] ?? 0);
}

function comparePoint(
  sides: Sides<Placed>,
  { judged, limit }: Rules,
): ComparedPoint {
  const [{ point: old }, { point: fresh }] = sides;
  if (!old.isValid || !fresh.isValid) {
    const verdict = old.isValid ? "broke" : fresh.isValid ? "mended" : "failed";
    return {
      sides,
      figures: {},
      verdict,
      isPastLimit: old.isValid && limit !== undefined,
    };
  }
  const figures = Object.fromEntries(
    Object.keys(COMPARED).flatMap((name) => {
      const change = changeOf(name, old, fresh);
      return change ? [[name, change]] : [];
    }),
  );
  const gains = judged.map((name) => gainOf(name, figures[name]));
  const loss = -Math.min(...gains);
  const isPastLimit = limit !== undefined && loss > limit;
  const isWorse = isPastLimit || loss >= LEAST_CHANGE;
  const verdict = isWorse
    ? "worse"
    : Math.max(...gains) >= LEAST_CHANGE
      ? "better"
      : "same";
  return { sides, figures, verdict, isPastLimit };
}

function changeOf(
  name: string,
  ...points: [Point, Point]
): FigureChange | undefined {
  const basis = basisOf(...points);
  const [old, fresh] = points.map((point) => shownFigure(point, name, basis));
  if (!old || !fresh) return undefined;
  const spreads = points.flatMap((point) => spreadOf(point, name, basis) ?? []);
  const [[oldLeast, oldMost], [least, most]] = [
    rangeOf(points[0], name, basis),
    rangeOf(points[1], name, basis),
  ];
  return {
    old,
    new: fresh,
    // Rounded, so that a loss of exactly the limit is not past it.
    percent: Math.round((1e8 * (fresh - old)) / old) / 1e6,
    spread: spreads.length > 0 ? Math.max(...spreads) : null,
    withinSpread:
      spreads.length > 0 ? least <= oldMost && oldLeast <= most : null,
  };
}
