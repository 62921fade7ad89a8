import { sum } from "./lists.js";
import { isFields, itemsOf, recordsOf, type Fields } from "./values.js";

const FORMAT = 1;

/** Why a parsed `plan.json` cannot be used, if it cannot. `list` is the key that its kind of plan must have. */
export function planFault(
  plan: unknown,
  list: "processes" | "seats",
): string | undefined {
  if (plan === undefined) return "it is not valid JSON";
  if (isFields(plan) && Number(plan.format) > FORMAT) {
    return `it has format ${Number(plan.format)}, and this rigsmith reads format ${FORMAT}`;
  }
  return isFields(plan) && Array.isArray(plan[list])
    ? undefined
    : `it has no list of ${list}`;
}

/** The GPUs that a job's engines use: all of them, or those of one role. */
export function plannedGpus(plan: Fields, role?: string): number {
  return sum(
    recordsOf(plan.processes)
      .filter((process) => role === undefined || process.role === role)
      .map(({ gpus }) => itemsOf(gpus).length),
  );
}
