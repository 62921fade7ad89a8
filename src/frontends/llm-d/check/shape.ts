import { didYouMean } from "../../../diagnostics/suggest.js";
import { pathText, type Path } from "../../../recipe/tree.js";
import { isJsonMap, type Json, type JsonMap } from "../../../formats/json.js";
import { listed } from "../../../formats/plain.js";
import { eppCodes } from "../codes.js";
import type { Shape } from "./plugin-types.js";
import { KEY_REPLACEMENTS } from "./replacements.js";
import { checkReference, type Router } from "./router.js";

const BAD_SETTING = eppCodes["bad-epp-setting"];

type Test = (value: Json) => boolean;

const isText: Test = (value) => typeof value === "string";
const matches =
  (pattern: RegExp): Test =>
  (value) =>
    typeof value !== "object" && pattern.test(String(value));

const TYPES: Record<string, [form: string, test: Test]> = {
  any: ["anything", () => true],
  string: ["text", isText],
  boolean: ["true or false", (value) => typeof value === "boolean"],
  integer: ["a whole number", Number.isInteger],
  number: ["a number", (value) => typeof value === "number"],
  object: ["a map", isJsonMap],
  labels: [
    "a map of text",
    (value) => isJsonMap(value) && Object.values(value).every(isText),
  ],
  duration: [
    "a duration such as `200ms` or `30s`",
    (value) =>
      isText(value) && matches(/^(?:0|(?:[\d.]+(?:[nuµm]?s|m|h))+)$/)(value),
  ],
  quantity: [
    "a number, or a quantity such as `2Gi` or `500M`",
    matches(/^\+?[\d.]+(?:[KMGTPE]i|[numkMGTPE]|[eE][-+]?\d+)?$/),
  ],
};

const BOUNDS: Record<
  string,
  [form: string, test: (value: number, bound: number) => boolean]
> = {
  min: ["at least", (value, bound) => value >= bound],
  max: ["at most", (value, bound) => value <= bound],
  above: ["above", (value, bound) => value > bound],
};

/** Checks a value and all below it. `owner` names what the keys at the top belong to. */
export function checkShape(
  router: Router,
  path: Path,
  value: Json,
  shape: Shape,
  owner?: string,
): void {
  if (value === null) return;
  if (typeof shape === "string") checkScalar(router, path, value, shape);
  else if (Array.isArray(shape)) {
    if (!Array.isArray(value)) return refuse(router, path, "a list", value);
    for (const [index, item] of value.entries()) {
      checkShape(router, [...path, index], item, shape[0] as Shape);
    }
  } else if (isJsonMap(value)) {
    checkKeys(router, path, value, shape as Record<string, Shape>, owner);
  } else refuse(router, path, "a map", value);
}

function checkKeys(
  router: Router,
  path: Path,
  map: JsonMap,
  shapes: Record<string, Shape>,
  owner = String(path.findLast((key) => typeof key === "string")),
): void {
  // Plugins read their parameters in any case, and EPP its own keys in one.
  const isParameter = path[0] === "plugins";
  const fold = (key: string): string => (isParameter ? key.toLowerCase() : key);
  const known = Object.keys(shapes);
  for (const [key, value] of Object.entries(map)) {
    const meant = known.find((other) => fold(other) === fold(key));
    const shape = meant === undefined ? undefined : shapes[meant];
    if (shape) checkShape(router, [...path, key], value, shape);
    else {
      const message = `\`${owner}\` has no ${isParameter ? "parameter" : "key"} \`${key}\``;
      const newer = KEY_REPLACEMENTS.get(`${owner}.${key}`);
      const hint =
        newer && newer.replace(/\..*/, "") in shapes
          ? `it is gone from router ${router.version}: use \`${newer}\``
          : (didYouMean(key, known) ?? "remove it");
      router.recipe.report(BAD_SETTING, [...path, key], message, hint, {
        key: true,
      });
    }
  }
  if ("pluginRef" in shapes && Object.keys(map).every((key) => key in shapes)) {
    // Only the saturation detector has a default, and only discovery a second form.
    if (map.pluginRef || map.endpoints || owner === "saturationDetector")
      return;
    const message = `\`${pathText(path)}\` has no \`pluginRef\``;
    router.recipe.report(BAD_SETTING, path, message, "name one of `plugins`");
  }
}

function checkScalar(
  router: Router,
  path: Path,
  value: Json,
  shape: string,
): void {
  if (shape.startsWith("@")) {
    if (typeof value !== "string")
      refuse(router, path, "a plugin's name", value);
    else if (value !== "") checkReference(router, path, value, shape.slice(1));
    return;
  }
  const [form, test] =
    TYPES[shape.replace(/ .*/, "")] ?? oneOf(shape.split("|"));
  if (!test(value)) return refuse(router, path, form, value);
  for (const [, rule = "", bound] of shape.matchAll(/ (\w+) (\d+)/g)) {
    const [words, holds] = BOUNDS[rule] ?? [];
    if (holds?.(Number(value), Number(bound))) continue;
    refuse(router, path, `${words} ${bound}`, value);
  }
}

function oneOf(choices: string[]): [form: string, test: Test] {
  const form = listed(
    choices.map((choice) => `\`${choice}\``),
    "or",
  );
  return [form, (value) => choices.some((choice) => choice === value)];
}

function refuse(
  { recipe }: Router,
  path: Path,
  expected: string,
  value: Json,
): void {
  const name = path.findLast((key) => typeof key === "string");
  const isQuoted =
    typeof value === "string" && /^(?:[-\d.]+|true|false)$/.test(value);
  recipe.report(
    BAD_SETTING,
    path,
    `\`${name}\` must be ${expected}, but is \`${JSON.stringify(value)}\``,
    isQuoted && /number|true/.test(expected)
      ? "remove the quotes: EPP gets its settings as they are typed"
      : "EPP would stop at start-up",
  );
}
