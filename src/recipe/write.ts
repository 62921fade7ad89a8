// Recipes that rigsmith writes from other recipes.
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { ScalarTag } from "yaml";
import { yamlText } from "../formats/yaml.js";
import { isNull, type Tree } from "./tree.js";

/** A scalar that was typed without quotes, and must be read the same again: `010`, `1.10`, `yes`. */
class Plain {
  readonly text: string;

  constructor(text: string) {
    this.text = text;
  }
}

const plainTag: ScalarTag = {
  tag: "!plain",
  default: true,
  identify: (value) => value instanceof Plain,
  resolve: (text) => text,
  stringify: ({ value }) => (value as Plain).text,
};

export type Keys = Record<string, unknown>;

/** For `recipeText`. Unlike `toData`, it keeps the nulls, which remove what is inherited. */
export function asTyped(tree: Tree): unknown {
  if (tree.kind === "list") return tree.items.map(asTyped);
  if (tree.kind === "map")
    return Object.fromEntries(
      [...tree.entries].map(([key, { value }]) => [key, asTyped(value)]),
    );
  if (isNull(tree)) return null;
  return !tree.quoted && /^[-+]?[\w.+]+$/.test(tree.text)
    ? new Plain(tree.text)
    : tree.text;
}

export function recipeText(comments: readonly string[], keys: Keys): string {
  const head = comments.map((line) => `${`# ${line}`.trimEnd()}\n`);
  return head.join("") + yamlText(keys, [plainTag]);
}

/** False where there is such a file, unless it may be replaced. */
export function writeRecipe(
  dir: string,
  path: string,
  text: string,
  mayReplace = false,
): boolean {
  mkdirSync(dirname(join(dir, path)), { recursive: true });
  try {
    writeFileSync(join(dir, path), text, { flag: mayReplace ? "w" : "wx" });
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
    return false;
  }
}
