// Joins the reader of plans to the reader of runs, which do not know each other.
import { isDeepStrictEqual } from "node:util";
import { compareJob } from "../diff/job.js";
import { both, compareFields, compareValues, without } from "../diff/values.js";
import type { Differ } from "../runs/compare/comparison.js";
import { expandedOf, placesOf, versionsOf } from "../runs/versions.js";

export const runDifferences: Differ = (job, runs) => {
  const plans = without(
    both(runs, ({ plan }) => plan),
    "source",
  );
  const arePlansAlike =
    plans.some(({ processes }) => !processes) || isDeepStrictEqual(...plans);
  const [old, fresh] = both(runs, versionsOf);
  const recorded = both([old, fresh], (side) =>
    side ? "recorded" : "not recorded",
  );
  return [
    ...(old && fresh
      ? [
          ...compareFields("version", [old, fresh]),
          ...compareFields("machine", both(runs, placesOf)),
          ...compareFields("variable", both(runs, expandedOf)),
        ]
      : compareValues("version", "of each program", recorded)),
    ...(arePlansAlike ? [] : compareJob(job, plans)),
  ];
};
