import { groupsOf } from "../formats/stored/lists.js";
import { shownFigure } from "./measures.js";
import type { Point } from "./points.js";

/** The `ok` points that no other of their workload beats in both throughput per GPU and interactivity. */
export function paretoFrontier(points: readonly Point[]): Set<Point> {
  const rivals = points.filter(
    (point) => point.status === "ok" && speed(point) > 0 && volume(point) > 0,
  );
  return new Set(groupsOf(rivals, (p) => p.workload).flatMap(unbeaten));
}

function unbeaten(points: readonly Point[]): Point[] {
  const frontier: Point[] = [];
  for (const point of points.toSorted(
    (a, b) => speed(b) - speed(a) || volume(b) - volume(a),
  )) {
    const best = frontier.at(-1) ?? point;
    const isTie =
      speed(point) === speed(best) && volume(point) === volume(best);
    if (isTie || volume(point) > volume(best)) frontier.push(point);
  }
  return frontier;
}

function speed(point: Point): number {
  return shownFigure(point, "median_intvty") ?? 0;
}

function volume(point: Point): number {
  return shownFigure(point, "tput_per_gpu") ?? 0;
}
