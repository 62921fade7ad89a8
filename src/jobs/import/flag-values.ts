// A flag's value in the form that reads best, and still gives vLLM what the source gave it.
import { toJson } from "../../recipe/fields.js";
import { Literal, toData, type Tree } from "../../recipe/tree.js";
import { isJsonMap, type Json } from "../../formats/json.js";
import { parseJson } from "../../engines/flags/json-values.js";
import type { Data } from "./layout.js";

const JSON_NUMBER = /^-?(?:0|[1-9]\d*)(?:\.\d+)?(?:e[-+]?\d+)?$/i;
const STRING_OR_SPACE = /("(?:[^"\\]|\\.)*")|\s+/g;
// Past these, a line of JSON is easier on the eye than a page of YAML.
const LONGEST_LIST = 8;
const DEEPEST_MAP = 2;

export function flagValue(tree: Tree): Data {
  if (tree.kind === "list") return tree.items.map(itemValue);
  const value = itemValue(tree);
  return (typeof value === "string" && exactMap(value)) || value;
}

function itemValue(tree: Tree): Data {
  if (tree.kind !== "scalar") return jsonOf(tree);
  const number = Number(tree.text);
  const isExact = JSON_NUMBER.test(tree.text) && `${number}` === tree.text;
  return isExact ? number : tree.text;
}

/** Numbers stay as typed, since Python tells `30.0` from `30`. */
function jsonOf(tree: Tree): string {
  if (tree.kind === "list") return `[${tree.items.map(jsonOf).join()}]`;
  if (tree.kind === "map") {
    const members = [...tree.entries].map(
      ([key, { value }]) => `${JSON.stringify(key)}:${jsonOf(value)}`,
    );
    return `{${members.join()}}`;
  }
  const data = toData(tree);
  return data instanceof Literal && JSON_NUMBER.test(data.text)
    ? data.text
    : JSON.stringify(toJson(data));
}

/** JSON text as a map, where that comes back as the same text but for white space. */
function exactMap(text: string): Data | undefined {
  const json = parseJson(text);
  if (json instanceof SyntaxError || !isJsonMap(json)) return undefined;
  const compact = text.replaceAll(STRING_OR_SPACE, "$1");
  return suitsYaml(json, 0) && JSON.stringify(json) === compact
    ? (json as Data)
    : undefined;
}

function suitsYaml(json: Json, depth: number): boolean {
  // In a recipe, null removes its key.
  if (typeof json !== "object" || json === null) return json !== null;
  if (Array.isArray(json)) {
    const isFlat = json.every((item) => typeof item !== "object");
    return isFlat && json.length <= LONGEST_LIST;
  }
  return Object.entries(json).every(
    ([key, item]) =>
      depth < DEEPEST_MAP && key !== "__proto__" && suitsYaml(item, depth + 1),
  );
}
