import { posix } from "node:path";
import type { Recipe } from "../recipe/recipe.js";
import { treeAt, type Path } from "../recipe/tree.js";
import { modelCodes } from "./codes.js";

/** The `32B` of `Qwen3-32B-FP8`. */
const sizeIn = (name: string): string | undefined =>
  /(?<=^|[-_])\d+(?:\.\d+)?[bm](?=$|[-_])/i.exec(name)?.[0].toUpperCase();

/** A configuration does not say whose it is, but `import model` names its file after the model. */
export function checkSameModel(
  recipe: Recipe,
  setting: Path,
  configPath: string,
): void {
  const name = treeAt(recipe.tree, [...setting.slice(0, -1), "name"]);
  if (name?.kind !== "scalar") return;
  const file = posix.basename(configPath, ".json");
  const [named, filed] = [posix.basename(name.text), file].map(sizeIn);
  if (!named || !filed || named === filed) return;
  recipe.report(
    modelCodes["config-of-another-model"],
    setting,
    `the model is \`${name.text}\`, but its memory and flags are checked as those of \`${file}\``,
    "write its own configuration with `rigsmith import model`, and name that",
  );
}
