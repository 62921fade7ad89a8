import { groupsOf } from "../formats/stored/lists.js";
import type { Point } from "./points.js";

/** The complete points that no other of their workload beats in both throughput per GPU and interactivity. */
export function paretoFront(points: readonly Point[]): Set<Point> {
  const rivals = points.filter(
    (point) => point.status === "ok" && speed(point) > 0 && volume(point) > 0,
  );
  return new Set(groupsOf(rivals, (p) => p.workload).flatMap(unbeaten));
}

function unbeaten(points: readonly Point[]): Point[] {
  const front: Point[] = [];
  for (const point of points.toSorted(
    (a, b) => speed(b) - speed(a) || volume(b) - volume(a),
  )) {
    const best = front.at(-1) ?? point;
    const isTie =
      speed(point) === speed(best) && volume(point) === volume(best);
    if (isTie || volume(point) > volume(best)) front.push(point);
  }
  return front;
}

function speed({ figures }: Point): number {
  return figures.median_intvty ?? 0;
}

function volume({ figures }: Point): number {
  return figures.tput_per_gpu ?? 0;
}
