// The repeats of a point as one point, with their median and their spread.
import { distinct, groupsOf, sum } from "../formats/stored/lists.js";
import type { Point } from "./points.js";

export function joinRepeats(points: readonly Point[]): Point[] {
  const repeated = points.filter(({ repeat }) => repeat !== undefined);
  return [
    ...points.filter(({ repeat }) => repeat === undefined),
    ...groupsOf(repeated, (p) => [p.workload.name, p.concurrency]).map(joined),
  ];
}

function joined(repeats: [Point, ...Point[]]): Point {
  const sound = repeats.filter(({ isValid }) => isValid);
  const [first] = sound;
  if (!first) return repeats[0];
  const names = distinct(sound.flatMap(({ figures }) => Object.keys(figures)));
  const flawed =
    repeats.find(({ isValid }) => !isValid) ??
    repeats.find(({ reason }) => reason);
  return {
    ...first,
    requested: sum(repeats.map(({ requested }) => requested ?? 0)),
    completed: sum(repeats.map(({ completed }) => completed ?? 0)),
    figures: Object.fromEntries(
      names.map((name) => [name, median(valuesOf(sound, name))]),
    ),
    samples: sound,
    flags: distinct(sound.flatMap(({ flags = [] }) => flags)),
    status: flawed ? "partial" : "ok",
    reason: flawed && `repeat ${flawed.repeat}: ${flawed.reason}`,
  };
}

function valuesOf(points: readonly Point[], name: string): number[] {
  return points
    .flatMap(({ figures }) => figures[name] ?? [])
    .sort((a, b) => a - b);
}

function median(sorted: readonly number[]): number | null {
  const [low, high] = [
    sorted[(sorted.length - 1) >> 1],
    sorted[sorted.length >> 1],
  ];
  return low === undefined || high === undefined ? null : (low + high) / 2;
}

/** The least and the most that a figure was. */
export function rangeOf(point: Point, name: string): [number, number] {
  const values = valuesOf(point.samples ?? [point], name);
  return [Number(values[0]), Number(values.at(-1))];
}

/** That range, in per cent of the median. Null for a point that was measured once. */
export function spreadOf(point: Point, name: string): number | null {
  const middle = point.figures[name];
  if (!middle || (point.samples?.length ?? 1) < 2) return null;
  const [least, most] = rangeOf(point, name);
  return (100 * (most - least)) / middle;
}
