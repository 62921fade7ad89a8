// Two searches share few loads, so the gate holds their answers against each other.
import {
  numberOf,
  recordsOf,
  textOf,
  type Fields,
} from "../../formats/stored/values.js";
import type { Curve } from "../report.js";
import { byAge, isOneJobEach, type Sides } from "./match.js";

/** A sentence for each search whose answer fell by more than `limit` per cent, and more than its own step. */
export function fallenSearches(
  old: readonly Curve[],
  latest: readonly Curve[],
  limit: number,
): string[] {
  const isAnyName = isOneJobEach([old, latest]);
  return latest.flatMap(({ job, run }) => {
    const earlier = old
      .filter((curve) => isAnyName || curve.job === job)
      .toSorted(byAge)
      .flatMap((curve) => recordsOf(curve.run.status.searches));
    return recordsOf(run.status.searches).flatMap((search) => {
      const before = earlier.findLast(
        ({ workload, over, answer }) =>
          answer && over === search.over && workload === search.workload,
      );
      return before ? fall(job, [before, search], limit) : [];
    });
  });
}

function fall(
  job: string,
  [old, fresh]: Sides<Fields>,
  limit: number,
): string[] {
  const [was = 0, is = 0] = [old, fresh].map(({ answer }) => numberOf(answer));
  // The highest load lies below the one that missed. A search that was cut short has shown only its answer.
  const most =
    (fresh.state === "finished" && is > 0 && numberOf(fresh.missed)) || is;
  if (most >= was * (1 - limit / 100)) return [];
  const workload = textOf(fresh.workload);
  const load = fresh.over === "concurrency" ? "concurrency" : "rate";
  return [
    `The highest ${load} at which ${job}${workload ? ` ${workload}` : ""} met its target fell from ${was} to ${is || "none"}.`,
  ];
}
