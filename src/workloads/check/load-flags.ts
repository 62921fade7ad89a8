import { recipeCodes } from "../../recipe/codes.js";
import type { Recipe } from "../../recipe/recipe.js";
import { pathText, type Path } from "../../recipe/tree.js";
import { serviceCodes } from "../../services/codes.js";
import { flagName } from "../../services/word.js";
import { givenFlag, needsSalt, withUserFlags } from "../client-flags.js";
import { OPTIONAL_KEYS, usesKey } from "../client.js";
import { workloadCodes } from "../codes.js";
import { hasSeveralLoads } from "../load-schema.js";
import type { BenchmarkSettings } from "../schema.js";
import { checkTarget } from "./target.js";

const OWNED_FLAGS: Record<string, string> = {
  "max-concurrency": "concurrency",
  "num-prompts": "prompts-per-concurrency",
  "num-warmups": "warmups-per-concurrency",
  "result-filename": "result-name",
  "result-dir": "result-name",
  "random-input-len": "isl",
  "input-len": "isl",
  "random-output-len": "osl",
  "output-len": "osl",
  "random-range-ratio": "random-range-ratio",
};

/** For the clients that share the flags of vLLM's: reports those that would change what a point measures. */
export function checkLoadFlags(
  recipe: Recipe,
  benchmark: BenchmarkSettings,
  path: Path,
): void {
  checkTarget(recipe, benchmark, path);
  if (givenFlag(benchmark, "seed") && hasSeveralLoads(benchmark)) {
    const inArgs = recipe.has([...path, "args", "seed"]);
    recipe.report(
      workloadCodes["repeated-prompts"],
      inArgs ? [...path, "args", "seed"] : [...path, "extra-args"],
      "with one seed for all points, later points can read their prompts from the prefix cache, and look faster than they are",
      "remove `seed`: each point then has a stable one of its own. With prefix caching off, allow this warning",
      { key: inArgs, word: "--seed" },
    );
  }
  checkBody(recipe, benchmark, path);
  for (const name of withUserFlags([], benchmark).map(flagName)) {
    if (!Object.hasOwn(OWNED_FLAGS, name)) continue;
    const inArgs = recipe.has([...path, "args", name]);
    recipe.report(
      serviceCodes["owned-setting"],
      inArgs ? [...path, "args", name] : [...path, "extra-args"],
      `the plan sets the client's \`--${name}\``,
      `set \`${pathText(path)}.${OWNED_FLAGS[name]}\``,
      { key: inArgs, word: `--${name}` },
    );
  }
}

/** Each point adds its `cache_salt` to the body, so that must be known beforehand. */
function checkBody(
  recipe: Recipe,
  benchmark: BenchmarkSettings,
  path: Path,
): void {
  if (!needsSalt(benchmark)) return;
  for (const name of ["extra-body", "extra-request-body"]) {
    if (!recipe.has([...path, "args", name, "expand"])) continue;
    recipe.report(
      serviceCodes["owned-setting"],
      [...path, "args", name],
      `the plan adds a \`cache_salt\` to \`--${name}\`, so it cannot be filled in on the node`,
      "write the JSON itself",
    );
  }
}

/** A flag of the recipe replaces the plan's, so these flags would undo these keys. */
export function checkRivals(
  recipe: Recipe,
  benchmark: BenchmarkSettings,
  path: Path,
  rivals: Partial<Record<(typeof OPTIONAL_KEYS)[number], readonly string[]>>,
): void {
  for (const key of OPTIONAL_KEYS) {
    const flag =
      usesKey(benchmark, key) &&
      rivals[key]?.find((name) => givenFlag(benchmark, name));
    if (!flag) continue;
    recipe.report(
      recipeCodes["conflicting-keys"],
      [...path, key],
      `the client's \`--${flag}\` would undo \`${key}\``,
      "remove one of them",
      { key: true },
    );
  }
}
