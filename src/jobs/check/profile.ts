import { recipeCodes } from "../../recipe/codes.js";
import type { Recipe } from "../../recipe/recipe.js";
import type { JobPlan } from "../plan/types.js";

/** A profile is taken last, so one that cannot be would fail a job that has cost all its time. */
export function checkProfiles(
  recipe: Recipe,
  { work, profiler, engine, router }: JobPlan,
): void {
  if (profiler && !router.hidesEngines) return;
  for (const { path } of work.benchmarks.filter(({ profile }) => profile)) {
    const which = profiler ? `an engine behind ${router.kind}` : engine;
    recipe.report(
      recipeCodes["conflicting-keys"],
      [...path, "profile"],
      `rigsmith cannot take a profile of ${which}`,
      "remove `profile`",
    );
  }
}
