// Points that send the same prompts, where nothing keeps one from reading another's in the prefix cache.
import type { Deployment } from "../../engines/engine.js";
import { flagOf } from "../../engines/flags/index.js";
import { isTrace, type Workload } from "../../services/workload.js";
import { dropsSalt, flushesCache } from "../cache-salt.js";
import { givenFlag } from "../client-flags.js";
import { workloadCodes } from "../codes.js";
import { hasSeveralLoads } from "../load-schema.js";
import type { BenchmarkSettings } from "../schema.js";

export function checkSharedCache(
  { recipe, settings: job, roles }: Deployment,
  workloads: readonly Workload<BenchmarkSettings>[],
): void {
  const caches = roles.some(
    ({ role, flags }) =>
      role !== "decode" && !flagOf(flags, "disable-radix-cache")?.value,
  );
  if (!caches) return;
  const endpoint = { engine: job.engine, router: job.router.kind };
  const sent = new Set<string>();
  for (const { path, settings } of workloads) {
    const source = promptSource(settings);
    if (source === undefined) continue;
    // One seed over one sweep has a warning of its own.
    const isSweep = settings.dataset && hasSeveralLoads(settings);
    const isRepeated = sent.has(source) || settings.repeats > 1 || isSweep;
    sent.add(source);
    if (!isRepeated || !dropsSalt(endpoint, settings)) continue;
    if (flushesCache(endpoint, settings)) continue;
    recipe.report(
      workloadCodes["shared-cache"],
      settings.dataset ? [...path, "dataset"] : path,
      `several points send the same prompts, and \`${endpoint.router}\` drops the \`cache_salt\` that keeps them apart, so later points would read them from SGLang's prefix cache`,
      `set \`disable-radix-cache: true\` in the engines' \`args\`, or ${settings.dataset ? "give each point a job of its own" : "remove `seed`"}`,
      { key: true },
    );
  }
}

/** What a workload's prompts follow from, unless each point has its own. */
function promptSource(settings: BenchmarkSettings): string | undefined {
  if (["aiperf", "command", "inferencex"].includes(settings.client))
    return undefined;
  if (isTrace(settings)) return undefined;
  return settings.dataset?.path ?? givenFlag(settings, "seed");
}
