// Two searches share few loads, so the gate holds their answers against each other.
import {
  fieldsOf,
  numberOf,
  recordsOf,
  textOf,
  type Fields,
} from "../../formats/stored/values.js";
import { benchmarksOf } from "../planned.js";
import type { Curve } from "../report.js";
import type { Run } from "../runs.js";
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
      .flatMap((curve) => searchesOf(curve.run))
      .filter(({ answer }) => answer);
    const own = searchesOf(run);
    return own.flatMap((search) => {
      const before = counterpart(search, own, earlier);
      return before ? fall(job, [before, search], limit) : [];
    });
  });
}

/** Those of the plan, each with its ending if it came to one. */
function searchesOf(run: Run): Fields[] {
  const ended = recordsOf(run.status.searches);
  return benchmarksOf(run)
    .filter(({ search }) => search)
    .map(({ name, isl, osl, search }) => ({
      ...ended.find(({ workload }) => textOf(workload) === textOf(name)),
      workload: textOf(name),
      over: fieldsOf(search).over,
      lengths: JSON.stringify([isl, osl]),
    }));
}

/** As with points, one that was renamed is known by its lengths. */
function counterpart(
  { workload, over, lengths }: Fields,
  own: readonly Fields[],
  earlier: readonly Fields[],
): Fields | undefined {
  const alike = earlier.filter((one) => one.over === over);
  return (
    alike.findLast((one) => one.workload === workload) ??
    alike.findLast(
      (one) =>
        one.lengths === lengths &&
        !own.some((other) => other.workload === one.workload),
    )
  );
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
