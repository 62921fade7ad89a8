// The gate passes only what it has seen pass.
import { plural } from "../../formats/plain.js";
import { groupsOf } from "../../formats/stored/lists.js";
import { fieldsOf, textOf } from "../../formats/stored/values.js";
import type { Curve } from "../report.js";
import { causeOf, typedPath } from "../state.js";
import type { Comparison } from "./comparison.js";
import { byAge, type Sides } from "./match.js";
import { fallenSearches } from "./searches.js";

/** What fails the gate beside the points and scores that are past its limit, as sentences. */
export function gapsOf(
  [old, fresh]: Sides<readonly Curve[]>,
  { points, scores, alone, rules }: Omit<Comparison, "gaps">,
): string[] {
  if (rules.limit === undefined) return [];
  const [latestOld, latestNew] = [latestOfJobs(old), latestOfJobs(fresh)];
  // A failure that both sides have is no regression.
  const known = new Set(latestOld.flatMap((one) => failureOf(one) ?? []));
  const unfinished = [
    // What it had measured is not known, and so neither is what NEW lost.
    ...latestOld.filter(({ run }) => run.status.isUnreadable),
    ...latestNew.filter((curve) => {
      const state = textOf(curve.run.status.state) ?? "COMPLETED";
      return state !== "COMPLETED" && !known.has(failureOf(curve) ?? "");
    }),
  ];
  const unplanned = alone[0].filter(({ point }) => {
    const own = fresh.filter(({ job }) => job === point.job);
    return (
      point.isValid &&
      (own.length > 0 ? own : fresh).some(({ run }) => !run.plan.processes)
    );
  });
  const isAnyJudged =
    scores.length > 0 ||
    points.some(
      ({ figures, verdict, isPastLimit }) =>
        isPastLimit ||
        verdict === "mended" ||
        rules.judged.some((name) => figures[name]),
    );
  return [
    ...unfinished.map(({ run }) => {
      const cause = causeOf(run);
      return `${typedPath(run.folder.path)} is ${String(run.status.state)}${cause ? `: ${cause}` : ""}.`;
    }),
    ...(unplanned.length > 0
      ? [
          `NEW lacks ${plural(unplanned.length, "point")} of OLD, and has no plan that leaves them out.`,
        ]
      : []),
    ...fallenSearches(old, latestNew, rules.limit),
    ...(isAnyJudged ? [] : ["No point has a judged figure on both sides."]),
  ];
}

export function passes({ points, scores, gaps }: Comparison): boolean {
  return (
    gaps.length === 0 &&
    ![...points, ...scores].some(({ isPastLimit }) => isPastLimit)
  );
}

/** The job, and the program at fault. The words of a cause differ from run to run. */
function failureOf({ job, run: { status } }: Curve): string | undefined {
  if (status.state !== "FAILED") return undefined;
  return JSON.stringify([job, fieldsOf(status.cause).program]);
}

function latestOfJobs(curves: readonly Curve[]): Curve[] {
  return groupsOf(curves, ({ job }) => job).flatMap((own) =>
    own.toSorted(byAge).slice(-1),
  );
}
