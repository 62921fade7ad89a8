import { blindness } from "../../../engines/shared-rules/cache-routing.js";
import { sharedCodes } from "../../../engines/shared-rules/codes.js";
import { workloadsOf } from "../../../services/workload.js";
import { planEppConfig } from "../epp-config.js";
import { checkArgs } from "./args.js";
import { ROLE_LABELS } from "../plan.js";
import { eppKeys, isAggregated, type LlmDJob } from "../schema.js";
import { checkPlugins } from "./plugins.js";
import { checkProfiles } from "./profiles.js";
import { routerOf, type Router } from "./router.js";
import { checkAggregation, checkDisaggregation } from "./routing.js";
import { checkSections } from "./sections.js";

/** Checks the configuration that EPP will be given. The user's plugins keep their positions in it. */
export function checkRouter(job: LlmDJob): void {
  const { recipe, settings } = job;
  checkArgs(job);
  const isDefault = Object.keys(eppKeys).every((key) => !recipe.has([key]));
  if (isDefault || !recipe.isValid(["router-version"])) return;
  const router = routerOf(recipe, planEppConfig(job), settings);
  checkPlugins(router);
  checkSections(router);
  checkCacheRouting(job, router);
  // What is left after a refused entry would give faults that the recipe does not have.
  if (!recipe.isValid(["plugins"], ["schedulingProfiles"])) return;
  const profiles = checkProfiles(router);
  if (!router.plugins.every(({ spec }) => spec)) return;
  if (isAggregated(job))
    checkAggregation(router, profiles, ROLE_LABELS.aggregated);
  else checkDisaggregation(router, profiles, shortestIsl(job));
}

function checkCacheRouting(job: LlmDJob, { plugins }: Router): void {
  const reader = plugins.find(
    ({ type, spec }) => spec && type.startsWith("precise-prefix-cache-"),
  );
  const blind = reader && blindness(job);
  if (!blind) return;
  job.recipe.report(
    sharedCodes["blind-cache-routing"],
    ["plugins", reader.index, "type"],
    `\`${reader.type}\` routes by what the caches hold, but ${blind.reason}`,
    blind.fix ??
      `give ${blind.role} a \`kv-events-config\` with \`enable_kv_cache_events: true\``,
  );
}

function shortestIsl({ recipe, settings }: LlmDJob): number | undefined {
  const all = workloadsOf(recipe, settings).flatMap(
    (w) => w.settings.isl ?? [],
  );
  return all.length > 0 ? Math.min(...all) : undefined;
}
