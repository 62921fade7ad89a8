// Only like competes with like: points whose measured lengths lie far apart are of different workloads.
import { groupsOf, sum } from "../formats/stored/lists.js";
import type { Point } from "./points.js";

const LENGTHS = ["mean_isl", "mean_osl"];

/** Tokenizers and chat templates differ by this share. */
const NEAR = 0.1;

/** True also where a side's lengths are unknown. */
export function areAlike(a: readonly Point[], b: readonly Point[]): boolean {
  return isNear(meansOf(a), meansOf(b));
}

/** `922/115`. */
export function lengthsText({ figures }: Point): string {
  const means = LENGTHS.map((name) => figures[name]?.toFixed(0) ?? "-");
  return means.every((mean) => mean === "-") ? "-" : means.join("/");
}

/** Names the measured lengths in each workload that they split. */
export function withMeasuredLengths(points: readonly Point[]): Point[] {
  const split = new Map<Point, Point>();
  for (const rivals of groupsOf(points, ({ workload }) => workload)) {
    // A plan's points are drawn alike, so together they tell their lengths best.
    const units = groupsOf(rivals.entries(), ([index, { run }]) =>
      run.plan.processes ? run.folder.path : index,
    ).map((unit) => unit.map(([, point]) => point));
    const kinds: { means: Means; points: Point[] }[] = [];
    const measured = units.map((unit) => ({
      means: meansOf(unit.filter(({ isValid }) => isValid)),
      points: unit,
    }));
    for (const unit of measured.sort((a, b) => b.means.count - a.means.count)) {
      const kind = kinds.find(({ means }) => isNear(means, unit.means));
      if (kind) kind.points.push(...unit.points);
      else kinds.push(unit);
    }
    for (const kind of kinds.length > 1 ? kinds : []) {
      const lengths = `measured ${kind.means.lengths.map((mean) => mean.toFixed(0)).join("/")}`;
      for (const point of kind.points)
        split.set(point, {
          ...point,
          workload: { ...point.workload, measured: lengths },
        });
    }
  }
  return points.map((point) => split.get(point) ?? point);
}

interface Means {
  readonly lengths: readonly number[];
  readonly count: number;
}

function meansOf(points: readonly Point[]): Means {
  const known = points.filter(
    ({ figures, completed }) =>
      completed && LENGTHS.every((name) => figures[name]),
  );
  const count = sum(known.map(({ completed }) => Number(completed)));
  const totalOf = (name: string): number =>
    sum(
      known.map(
        ({ figures, completed }) => Number(figures[name]) * Number(completed),
      ),
    );
  return { lengths: LENGTHS.map((name) => totalOf(name) / count), count };
}

function isNear(a: Means, b: Means): boolean {
  // Few requests of a data set have a mean of their own.
  const reach = NEAR + 1 / Math.sqrt(Math.min(a.count, b.count));
  return !a.lengths.some(
    (mean, at) => Math.abs(Math.log(mean / Number(b.lengths[at]))) > reach,
  );
}
