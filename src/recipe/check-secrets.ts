// Refuses a secret that is written out in a file from which out/ is made.
import { diagnose } from "../diagnostics/diagnostic.js";
import { recipeCodes } from "./codes.js";
import type { Recipe } from "./recipe.js";
import { secretsIn, type Secret } from "./secrets.js";
import { pathText, toData, treeAt, type Tree } from "./tree.js";

/** `tree` is the recipe's own, or that of a file which it copies to out/. */
export function checkSecrets(
  recipe: Recipe,
  tree: Tree,
  hintFor: (variable: string) => string,
): void {
  const code = recipeCodes["secret-in-recipe"];
  for (const secret of secretsIn(toData(tree))) {
    const { path, name, value } = secret;
    recipe.log.conceal([value]);
    if (recipe.allows(code)) continue;
    const { place } = treeAt(tree, path) ?? tree;
    const subject = name
      ? `\`${name}\` looks like`
      : `\`${pathText(path)}\` seems to hold`;
    const { source: _, ...diagnostic } = diagnose(
      code,
      place,
      `${subject} a secret, and out/ is committed`,
      hintFor(variableFor(secret)),
    );
    recipe.log.add(diagnostic);
  }
}

function variableFor({ name = "SECRET" }: Secret): string {
  return name
    .replace(/^-+|^.*\./, "")
    .replaceAll("-", "_")
    .toUpperCase();
}
