import type { Job } from "../../load.js";
import { ROLE_LABELS } from "../../plan/router.js";
import type { EppConfig } from "../../schema/router.js";
import { checkPlugins } from "./plugins.js";
import { checkProfiles } from "./profiles.js";
import { routerOf } from "./router.js";
import { checkAggregation, checkDisaggregation } from "./routing.js";
import { checkSections } from "./sections.js";

/** Checks the configuration that EPP will be given. The user's plugins keep their positions in it. */
export function checkEpp({ recipe, settings }: Job, config: EppConfig): void {
  if (!recipe.isSound(["router-version"])) return;
  const router = routerOf(recipe, config, settings);
  checkPlugins(router);
  checkSections(router);
  // What is left after a refused entry would give faults that the recipe does not have.
  if (!recipe.isSound(["plugins"], ["schedulingProfiles"])) return;
  const profiles = checkProfiles(router);
  if (!router.plugins.every(({ spec }) => spec)) return;
  if (settings.aggregated)
    checkAggregation(router, profiles, ROLE_LABELS.aggregated);
  else checkDisaggregation(router, profiles, settings.benchmark?.isl);
}
