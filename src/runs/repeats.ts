// The repeats of a point as one point, with their median and their spread.
import { distinct, groupsOf, sum } from "../formats/stored/lists.js";
import type { Figures } from "./figures.js";
import { shownFigure, type Basis } from "./measures.js";
import type { Point } from "./points.js";

export function joinRepeats(points: readonly Point[]): Point[] {
  const repeated = points.filter(({ repeat }) => repeat !== undefined);
  return [
    ...points.filter(({ repeat }) => repeat === undefined),
    ...groupsOf(repeated, (p) => [p.workload.name, p.concurrency, p.rate]).map(
      joined,
    ),
  ];
}

function joined(repeats: [Point, ...Point[]]): Point {
  const valid = repeats.filter(({ isValid }) => isValid);
  const [first] = valid;
  if (!first) return repeats[0];
  const flawed =
    repeats.find(({ isValid }) => !isValid) ??
    repeats.find(({ reason }) => reason);
  const steady = medians(valid.map((point) => point.steady));
  const inAll = (key: string): boolean => valid.every(({ slo }) => slo?.[key]);
  return {
    ...first,
    requested: sum(repeats.map(({ requested }) => requested ?? 0)),
    completed: sum(repeats.map(({ completed }) => completed ?? 0)),
    figures: medians(valid.map(({ figures }) => figures)) ?? {},
    whole: medians(valid.map(({ whole }) => whole)),
    steady,
    uncertainty: steady && uncertaintyOf(steady, valid),
    slo:
      first.slo?.met === undefined
        ? {}
        : { met: inAll("met"), sure: inAll("sure") },
    samples: valid,
    failedRepeats: repeats.length - valid.length,
    totals: first.totals && {
      figures: medians(valid.map(({ totals }) => totals?.figures)) ?? {},
    },
    flags: distinct(valid.flatMap(({ flags = [] }) => flags)),
    status: flawed?.status === "failed" ? "partial" : (flawed?.status ?? "ok"),
    reason: flawed && `repeat ${flawed.repeat}: ${flawed.reason}`,
  };
}

/** Undefined unless each repeat has the set. */
function medians(sets: readonly (Figures | undefined)[]): Figures | undefined {
  if (sets.includes(undefined)) return undefined;
  const names = distinct(sets.flatMap((set) => Object.keys(set ?? {})));
  return Object.fromEntries(
    names.map((name) => [
      name,
      median(ordered(sets.map((set) => set?.[name]))),
    ]),
  );
}

/** That of the repeats pooled, unless they lie further apart than it allows. */
function uncertaintyOf(steady: Figures, repeats: readonly Point[]): Figures {
  return Object.fromEntries(
    Object.keys(steady).map((name) => {
      const own = ordered(repeats.map((point) => point.uncertainty?.[name]));
      const pooled = Math.hypot(...own) / own.length;
      return [
        name,
        own.length < repeats.length
          ? null
          : Math.max(pooled, scatterOf(repeats, name, "steady")),
      ];
    }),
  );
}

/** Half of a median's 95% interval in median deviations of one sample: 1.96 × 1.25 × 1.48. */
const REACH = 3.63;

/** Half of the 95% interval of the repeats' median, in per cent. One stray repeat moves neither. */
export function scatterOf(
  repeats: readonly Point[],
  name: string,
  basis: Basis,
): number {
  const values = ordered(
    repeats.map((point) => shownFigure(point, name, basis)),
  );
  const middle = median(values);
  if (!middle) return 0;
  const deviation = median(
    ordered(values.map((value) => Math.abs(value - middle))),
  );
  return (100 * REACH * Number(deviation)) / middle / Math.sqrt(values.length);
}

function ordered(values: readonly (number | null | undefined)[]): number[] {
  return values.flatMap((value) => value ?? []).sort((a, b) => a - b);
}

function median(sorted: readonly number[]): number | null {
  const [low, high] = [
    sorted[(sorted.length - 1) >> 1],
    sorted[sorted.length >> 1],
  ];
  return low === undefined || high === undefined ? null : (low + high) / 2;
}

/** The least and the most that a figure was. */
export function rangeOf(
  point: Point,
  name: string,
  basis: Basis,
): [number, number] {
  const values = ordered(
    (point.samples ?? [point]).map((own) => shownFigure(own, name, basis)),
  );
  return [Number(values[0]), Number(values.at(-1))];
}

/** That range, in per cent of the median. Null for a point that was measured once. */
export function spreadOf(
  point: Point,
  name: string,
  basis: Basis,
): number | null {
  const middle = shownFigure(point, name, basis);
  if (!middle || (point.samples?.length ?? 1) < 2) return null;
  const [least, most] = rangeOf(point, name, basis);
  return (100 * (most - least)) / middle;
}
