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

/** That of the repeats pooled, or half their range if they lie further apart than that. */
function uncertaintyOf(steady: Figures, repeats: readonly Point[]): Figures {
  return Object.fromEntries(
    Object.entries(steady).map(([name, middle]) => {
      const own = ordered(repeats.map((point) => point.uncertainty?.[name]));
      if (!middle || own.length < repeats.length) return [name, null];
      const values = ordered(repeats.map((point) => point.steady?.[name]));
      const range = Number(values.at(-1)) - Number(values[0]);
      return [
        name,
        Math.max(Math.hypot(...own) / own.length, (50 * range) / middle),
      ];
    }),
  );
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
