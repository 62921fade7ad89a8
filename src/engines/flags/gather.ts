import { expandText, writtenText } from "../../recipe/environment.js";
import type { Recipe } from "../../recipe/recipe.js";
import { pathText } from "../../recipe/tree.js";
import { isJsonMap, type Json, type JsonMap } from "../../formats/json.js";
import { flagCodes } from "./codes.js";
import type { Dialect } from "./dialect.js";
import { parseJson } from "./json-values.js";
import type { Mention } from "./mention.js";

/** Of one flag's mentions, those that hold. Nearer layers replace; within a layer, twice is an error. */
export function prevailing(
  recipe: Recipe,
  mentions: Mention[],
  { program }: Dialect,
): Mention[] {
  if (mentions.length === 1) return mentions;
  const layerOf = ({ path }: Mention): number => recipe.layerOf(path);
  const kept: Mention[] = [];
  for (const mention of mentions.toSorted((a, b) => layerOf(b) - layerOf(a))) {
    const rivals = kept.filter((other) => overlap(other, mention));
    const twin = rivals.find((rival) => layerOf(rival) === layerOf(mention));
    if (twin) {
      if (mention.flag.spec?.repeats) kept.push(mention);
      else reportTwice(recipe, twin, mention, program);
    } else if (rivals.every(({ tail }) => tail.length > mention.tail.length)) {
      // A nearer dotted key changes that key alone, and the inherited JSON keeps the rest.
      kept.push(mention);
    }
  }
  return mentions.filter((mention) => kept.includes(mention));
}

function overlap({ tail: a }: Mention, { tail: b }: Mention): boolean {
  if (a === b) return !a.endsWith("+");
  return a.startsWith(`${b}.`) || b.startsWith(`${a}.`);
}

function reportTwice(
  recipe: Recipe,
  first: Mention,
  second: Mention,
  program: string,
): void {
  const [a, b] = [first, second].map(({ spelling, tail }) => spelling + tail);
  const where = pathText(first.path);
  recipe.report(
    flagCodes["duplicate-flag"],
    second.path,
    a === b
      ? `\`${b}\` is already set in \`${where}\``
      : `\`${b}\` sets the same flag as \`${a}\` in \`${where}\``,
    first.tail === second.tail
      ? `keep one of them: ${program} would take the last`
      : "put the key into the JSON: vLLM drops the JSON when it is also given dotted keys",
    second.focus,
  );
}

/** The JSON that whole values and dotted keys add up to. */
export function gatherJson(mentions: readonly Mention[]): string {
  const root: JsonMap = {};
  const byDepth = mentions.toSorted((a, b) => a.tail.length - b.tail.length);
  for (const { tail, value } of byDepth) {
    const keys = ["value", ...tail.replace(/\+$/, "").split(".").slice(1)];
    const last = keys.pop() ?? "";
    const parent = keys.reduce(childMap, root);
    const before = parent[last];
    parent[last] = tail.endsWith("+")
      ? [...(Array.isArray(before) ? before : []), ...String(value).split(",")]
      : jsonOrText(String(value));
  }
  const json = JSON.stringify(root.value);
  return mentions.some(({ value }) => expandText(String(value)))
    ? JSON.stringify({ expand: json })
    : json;
}

function childMap(parent: JsonMap, key: string): JsonMap {
  const child = Object.hasOwn(parent, key) ? parent[key] : undefined;
  return (parent[key] = isJsonMap(child) ? child : {});
}

function jsonOrText(text: string): Json {
  const value = parseJson(text);
  return value instanceof SyntaxError ? writtenText(text) : value;
}
