import type * as z from "zod";
import { didYouMean } from "../diagnostics/suggest.js";
import { listed } from "../formats/plain.js";
import { recipeCodes } from "./codes.js";
import type { Recipe } from "./recipe.js";
import { Refusal } from "./scalars.js";
import { keysOf, schemaAt } from "./spelling.js";
import {
  isNull,
  pathText,
  toData,
  treeAt,
  type Path,
  type Tree,
} from "./tree.js";
import { reportUnknownKey } from "./unknown-key.js";

type Issue = z.core.$ZodIssue;

// Compiling a schema pays only after far more recipes than a project has.
const PARSING = { jitless: true };

const EXPECTED: Record<string, string> = {
  object: "a map",
  record: "a map",
  array: "a list",
};

/**
 * Reads a recipe with its schema and reports every fault. Refused values are then dropped, so that
 * the rest can be checked in the same run: see `Recipe.isValid`. `standIns` take the place of
 * required top-level keys that are lost that way. Undefined where too little is left.
 */
export function readRecipe<Schema extends z.ZodType>(
  recipe: Recipe,
  schema: Schema,
  standIns: Record<string, unknown> = {},
): z.output<Schema> | undefined {
  const data = toData(recipe.tree) as Record<string, unknown>;
  let result = schema.safeParse(data, PARSING);
  if (result.success) return result.data;

  let issues = flatten(result.error.issues, [], recipe);
  reportIssues(recipe, schema, issues);
  for (;;) {
    const lost = issues.flatMap(pathsAtFault).map((path) => drop(data, path));
    if (lost.some((path) => path.length === 0)) return undefined;
    for (const path of lost) recipe.discard(path);
    result = schema.safeParse({ ...standIns, ...data }, PARSING);
    if (result.success) return result.data;
    issues = flatten(result.error.issues, [], recipe);
  }

  /** Removes the value at a path, or the section or list that cannot do without it. */
  function drop(root: object, path: Path): Path {
    const key = path.at(-1);
    if (key === undefined) return path;
    const above = path.slice(0, -1);
    const parent = above.reduce<unknown>((v, k) => Object(v)[k], root);
    const present = typeof key === "string" && key in Object(parent);
    if (present) delete (parent as Record<string, unknown>)[key];
    if (present || (above.length === 0 && key in standIns)) return path;
    return parent === undefined ? path : drop(root, above);
  }
}

/** Replaces a union's issue with those of the side that the value was meant for. */
function flatten(issues: Issue[], above: Path, recipe: Recipe): Issue[] {
  return issues.flatMap((issue): Issue[] => {
    const path = [...above, ...issue.path] as (string | number)[];
    if (issue.code === "unrecognized_keys") {
      // zod takes a `Literal` for a map with unknown keys.
      if (treeAt(recipe.tree, path)?.kind !== "map") {
        return [{ code: "invalid_type", expected: "a map", path, message: "" }];
      }
    }
    if (issue.code !== "invalid_union" || issue.errors.length === 0) {
      return [{ ...issue, path }];
    }
    const sides = issue.errors.map((side) => flatten(side, path, recipe));
    const kinds = sides.map((side) => expectedKind(side, path));
    const meant = sides.filter((_, index) => kinds[index] === undefined);
    const expected = listed([...new Set(kinds as string[])], "or");
    return (
      meant.sort((a, b) => a.length - b.length)[0] ?? [
        { code: "invalid_type", expected, path, message: "" },
      ]
    );
  });
}

function expectedKind(issues: Issue[], path: Path): string | undefined {
  for (const issue of issues) {
    if (issue.code === "invalid_type" && issue.path.length === path.length) {
      return EXPECTED[issue.expected] ?? issue.expected;
    }
  }
  return undefined;
}

function pathsAtFault(issue: Issue): Path[] {
  const path = issue.path as Path;
  return issue.code === "unrecognized_keys"
    ? issue.keys.map((key) => [...path, key])
    : [path];
}

function reportIssues(
  recipe: Recipe,
  schema: z.ZodType,
  issues: Issue[],
): void {
  // Unknown keys go first: a misspelt key is not reported again as missing.
  for (const issue of issues) {
    if (issue.code !== "unrecognized_keys") continue;
    for (const key of issue.keys.slice(0, 100)) {
      reportUnknownKey(recipe, schema, issue.path as Path, key);
    }
  }
  for (const issue of issues.slice(0, 1000)) {
    const path = issue.path as Path;
    if (issue.code === "unrecognized_keys") continue;
    const about = describe(schema, path);
    if (recipe.has(path) || typeof path.at(-1) === "number") {
      const { code, reason, hint } = refusalOf(issue, recipe, schema);
      const fix = hint ?? `correct the value${about ? `. ${about}` : ""}`;
      recipe.report(code, path, `\`${pathText(path)}\` ${reason}`, fix);
    } else if (recipe.isValid(path)) {
      recipe.report(
        recipeCodes["missing-key"],
        path,
        `\`${pathText(path)}\` is missing`,
        `add it${about ? `. ${about}` : ""}`,
      );
    }
  }
}

function refusalOf(issue: Issue, recipe: Recipe, schema: z.ZodType): Refusal {
  if (issue.code === "custom" && issue.params?.refusal instanceof Refusal) {
    return issue.params.refusal;
  }
  const tree = treeAt(recipe.tree, issue.path as Path);
  const typed = tree?.kind === "scalar" && !isNull(tree) ? tree.text : "";
  if (issue.code === "invalid_type") {
    const expected = EXPECTED[issue.expected] ?? issue.expected;
    const found =
      tree?.kind === "scalar"
        ? (typed && `\`${typed}\``) || "empty"
        : `a ${tree?.kind}`;
    const reason = `must be ${expected}, but is ${found}`;
    const section = schemaAt(schema, issue.path as Path);
    const isMap = expected === "a map" && section;
    const hint = isMap
      ? mapHint(tree, keysOf(section))
      : quotingHint(tree, expected);
    return new Refusal(recipeCodes["wrong-type"], reason, hint);
  }
  if (issue.code === "too_small" && issue.origin === "array") {
    return new Refusal(recipeCodes["bad-value"], "must not be empty");
  }
  const choices =
    (issue.code === "invalid_value" && issue.values) ||
    ("options" in issue && issue.options);
  if (choices) {
    const hint = didYouMean(typed, choices.filter(Boolean).map(String));
    const reason = `cannot be \`${typed}\``;
    return new Refusal(recipeCodes["unknown-choice"], reason, hint);
  }
  return new Refusal(recipeCodes["bad-value"], issue.message);
}

/** The fix for what stands in a map's place, where its look tells one. */
function mapHint(tree: Tree | undefined, keys: string[]): string | undefined {
  const first = tree?.kind === "list" ? tree.items[0] : tree;
  const typed = first?.kind === "scalar" ? first.text : "";
  const [, key, value] =
    /^-{0,2}([A-Za-z_][\w-]*)[:=](?!\/\/)(\S+)/.exec(typed) ?? [];
  if (key) return `write each entry as \`${key}: ${value}\``;
  return keys.length > 1 ? `give it keys: ${keys.join(", ")}` : undefined;
}

function quotingHint(
  tree: Tree | undefined,
  expected: string,
): string | undefined {
  const isBracketed = /[[{]/.test(
    tree?.place.file.text[tree.place.offset] ?? "",
  );
  return isBracketed && /^text\b/.test(expected)
    ? "write one value, in quotes if the brackets are part of it"
    : undefined;
}

function describe(schema: z.ZodType, path: Path): string | undefined {
  const key = path.findLast((part) => typeof part === "string") ?? "";
  const setting = path.slice(0, path.lastIndexOf(key) + 1);
  const { description } = (schemaAt(schema, setting) ?? {}) as z.ZodType;
  return description && `\`${key}\`: ${description}`;
}
