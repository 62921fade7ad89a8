// How many requests a point has. templates/runner/search.py follows the same rules for the loads that it picks.
import { isConversations, isTrace } from "../../services/workload.js";
import { CLIENTS } from "../index.js";
import type { BenchmarkSettings } from "../schema.js";

const SECONDS_AT_A_RATE = 60;

/** For a load that the runner ends, which makes more prompts by turning these. A short prompt has few turns. */
export function poolOf({ isl = 1000 }: BenchmarkSettings): number {
  return Math.min(5000, Math.max(200, Math.ceil(500_000 / isl)));
}

export function promptsAt(
  settings: BenchmarkSettings,
  concurrency: number,
): number {
  return Math.max(
    leastPrompts(settings),
    concurrency * settings["prompts-per-concurrency"],
  );
}

export function promptsAtRate(
  settings: BenchmarkSettings,
  rate: number,
): number {
  const { duration, client } = settings;
  const count = Math.ceil(rate * (duration ?? SECONDS_AT_A_RATE));
  if (!duration) return Math.max(leastPrompts(settings), count);
  const isPool = CLIENTS[client].takes?.includes("precision");
  return isPool ? Math.min(poolOf(settings), 2 * count) : count;
}

/** Under a target, twice the count at which Wilson's interval clears it with no miss. */
export function leastPrompts(settings: BenchmarkSettings): number {
  // A trace has only its own lines, and a conversation is many requests.
  const attainment =
    isTrace(settings) || isConversations(settings)
      ? 0
      : (settings.slo?.attainment ?? 0);
  const toProve = Math.ceil((1.96 ** 2 * attainment) / (1 - attainment));
  return Math.max(settings["min-prompts"], 2 * toProve);
}
