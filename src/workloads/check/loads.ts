// A workload's loads and its target, held against each other.
import { recipeCodes } from "../../recipe/codes.js";
import type { Recipe } from "../../recipe/recipe.js";
import { pathText } from "../../recipe/tree.js";
import { isTrace, type Workload } from "../../services/workload.js";
import { LIMITS, variesRate } from "../load-schema.js";
import type { BenchmarkSettings } from "../schema.js";

const FEWEST_DUE = 5;

export function checkLoads(
  recipe: Recipe,
  { path, settings }: Workload<BenchmarkSettings>,
): void {
  const { concurrency, search, slo } = settings;
  const has = (...keys: string[]): boolean => recipe.has([...path, ...keys]);
  const isValid = (...keys: string[]): boolean =>
    recipe.isValid([...path, ...keys]);
  const conflict = (keys: string[], message: string, hint: string): void =>
    recipe.report(
      recipeCodes["conflicting-keys"],
      [...path, ...keys],
      message,
      hint,
      { key: true },
    );
  const missing = (key: string, why: string, hint: string): void =>
    recipe.report(
      recipeCodes["missing-key"],
      [...path, key],
      `\`${pathText([...path, key])}\` is missing${why}`,
      hint,
    );

  const keys = ["concurrency", "request-rate"];
  if (keys.every((key) => !has(key) && isValid(key))) {
    const hint = "add it, as a list or `search`, or add `request-rate`";
    missing("concurrency", "", hint);
  }
  if (variesRate(settings) && has("prompts-per-concurrency")) {
    conflict(
      ["prompts-per-concurrency"],
      "`prompts-per-concurrency` would do nothing, since each point's length follows from its rate",
      "set it to `null`, and use `duration` or `min-prompts`",
    );
  }

  const { duration, rates = [], "request-rate": rate = Infinity } = settings;
  const lowest = Math.min(rate, ...rates);
  if (duration && lowest * duration < FEWEST_DUE) {
    conflict(
      ["duration"],
      `at ${lowest} requests/s, fewer than ${FEWEST_DUE} are due in ${duration} s, and by chance none may be`,
      `raise \`duration\` to ${Math.ceil(FEWEST_DUE / lowest)}s or more`,
    );
  }

  if (slo && LIMITS.every((key) => !has("slo", key) && isValid("slo", key))) {
    conflict(["slo"], "`slo` has no limit", "add `ttft`, `tpot` or `e2e`");
  }
  if (slo?.e2e && slo.ttft && slo.e2e < slo.ttft) {
    conflict(
      ["slo", "e2e"],
      `\`e2e\` allows a whole request ${slo.e2e} s, less than the ${slo.ttft} s of \`ttft\` for its first token`,
      "check their units, or remove one of them",
    );
  }
  if (slo?.tpot && settings.osl === 1) {
    conflict(
      ["slo", "tpot"],
      "an answer of one token has no time for each later token",
      "limit `ttft`, or raise `osl`",
    );
  }

  if (!search) return;
  const { over, min, max } = search;
  if (!has("slo") && isValid("slo")) {
    const hint = "add one, such as `slo: { ttft: 2s, tpot: 30ms }`";
    missing("slo", ", and a search needs a target", hint);
  }
  if (min && max && min > max) {
    const message = `\`min\` ${min} is above \`max\` ${max}`;
    conflict([over, "search", "min"], message, "swap them");
  }
  if (over === "concurrency" && has("request-rate")) {
    conflict(
      ["request-rate"],
      "a search of `concurrency` sends each request as soon as another ends, so it has no rate",
      "set one of the two to `null`",
    );
  }
  if (concurrency.length > 1) {
    conflict(
      ["concurrency"],
      "under a search of `request-rate`, `concurrency` is one cap",
      "give one number, or set it to `null`",
    );
  }
  if (settings.repeats > 1) {
    conflict(
      ["repeats"],
      "a search measures each load for as long as it needs, and not several times",
      "set `repeats` to `null`",
    );
  }
  if (over === "concurrency" && isTrace(settings)) {
    conflict(
      [over],
      "a trace sends each request at its own time, so it has no load to search",
      "list its concurrencies",
    );
  }
}
