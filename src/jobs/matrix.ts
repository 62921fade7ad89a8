import { createHash } from "node:crypto";
import * as z from "zod";
import { didYouMean } from "../diagnostics/suggest.js";
import { recipeCodes } from "../recipe/codes.js";
import { LIMITS } from "../recipe/limits.js";
import { Recipe } from "../recipe/recipe.js";
import { readBoolean, readNumber } from "../recipe/scalars.js";
import { respell } from "../recipe/spelling.js";
import {
  filterKeys,
  mergeTrees,
  pathText,
  treeAt,
  type Entry,
  type MapTree,
  type Path,
  type Tree,
} from "../recipe/tree.js";
import { readRecipe } from "../recipe/validate.js";
import { grouped } from "../formats/plain.js";
import { jobCodes } from "./codes.js";
import { jobSchema, matrixSchema } from "./schema/job.js";

/** One value of one axis. */
interface Choice {
  readonly axis: string;
  /** As typed, for exclusions and messages. */
  readonly value: string;
  /** Its part of the job's name. */
  readonly label: string;
  readonly settings: MapTree;
}

const LONGEST_NAME = 160;
const matrixOnly = z.strictObject({ matrix: matrixSchema });

/** One recipe for each point of a job's matrix; the recipe itself where it has none. */
export function expandMatrix(recipe: Recipe): Recipe[] {
  if (!recipe.has(["matrix"])) return [recipe];
  const layersWith = (keep: (key: string) => boolean): MapTree[] =>
    recipe.layers.map((layer) => filterKeys(layer, keep));
  const { name, file, log } = recipe;
  const matrix = new Recipe(
    name,
    file,
    layersWith((k) => k === "matrix"),
    log,
  );
  const base = layersWith((key) => key !== "matrix");

  const isValid = readRecipe(matrix, matrixOnly) && matrix.isValid(["matrix"]);
  const points = isValid ? pointsOf(matrix) : [];
  return points.map((point) => {
    const values = point.map(({ axis, value }) => `${axis}=${value}`);
    const pointName = nameOf(name, point);
    const job = new Recipe(
      pointName,
      file,
      [...base, ...point.map((choice) => choice.settings)],
      log,
      `at the point ${pointName} (${values.join(", ")})`,
    );
    const names = point.map(({ axis }) => axis);
    const axes = point.map(
      ({ axis, value }) => [shortName(axis, names), value] as const,
    );
    job.matrix = { name, axes: Object.fromEntries(axes) };
    return job;
  });
}

function pointsOf(recipe: Recipe): Choice[][] {
  const entries = [...entriesOf(treeAt(recipe.tree, ["matrix", "axes"]))];
  const names = entries.map(([axis]) => axis);
  const axes = new Map(
    entries.map(([axis, entry]) => [
      axis,
      choicesOf(recipe, axis, entry, names),
    ]),
  );
  const size = [...axes.values()].reduce((n, { length }) => n * length, 1);
  if (size > LIMITS.jobs) {
    recipe.report(
      recipeCodes["over-limit"],
      ["matrix", "axes"],
      `the matrix has ${grouped(size)} points, past the limit of ${grouped(LIMITS.jobs)} jobs`,
      "use fewer axes or values",
    );
    return [];
  }
  if (size === 0) return [];
  checkOverlap(recipe, axes);

  const exclusions = exclusionsOf(recipe, axes);
  const points = [...axes.values()]
    .reduce<Choice[][]>(
      (heads, choices) => heads.flatMap((h) => choices.map((c) => [...h, c])),
      [[]],
    )
    .filter((p) => !exclusions.some((x) => x.every((c) => p.includes(c))));
  if (points.length === 0) {
    const message = "`exclude` leaves no point of the matrix";
    const hint = "an exclusion drops every point that has all of its values";
    recipe.report(jobCodes["bad-matrix"], ["matrix", "exclude"], message, hint);
  }
  return points;
}

function choicesOf(
  recipe: Recipe,
  axis: string,
  { keyPlace, value: values }: Entry,
  allAxes: string[],
): Choice[] {
  const spelt = (settings: MapTree): MapTree =>
    respell(settings, jobSchema, recipe.log);
  const choices: Choice[] =
    values.kind === "list"
      ? values.items.map((value) => ({
          axis,
          value: shown(value),
          label: `${shortName(axis, allAxes)}-${slug(value)}`,
          settings: spelt(nested(axis, { keyPlace, value })),
        }))
      : [...entriesOf(values)].map(([label, { value }]) => ({
          axis,
          value: label,
          label,
          settings: spelt(
            [...entriesOf(value)]
              .map(([key, entry]) => nested(key, entry))
              .reduce(mergeTrees, {
                kind: "map",
                entries: new Map(),
                place: value.place,
              }),
          ),
        }));
  const path = ["matrix", "axes", axis];
  if (choices.length === 0) {
    const message = `the axis \`${axis}\` has no values`;
    recipe.report(
      jobCodes["bad-matrix"],
      path,
      message,
      "give it one, or remove it",
    );
  }
  if (choices.some(({ settings }) => settings.entries.has("extends"))) {
    const message = "a matrix cannot vary `extends`";
    recipe.report(
      jobCodes["bad-matrix"],
      path,
      message,
      "write one job for each base",
    );
  }
  return choices;
}

function exclusionsOf(recipe: Recipe, axes: Map<string, Choice[]>): Choice[][] {
  const list = treeAt(recipe.tree, ["matrix", "exclude"]);
  return (list?.kind === "list" ? list.items : []).flatMap((item, index) => {
    const choices = [...entriesOf(item)].map(([axis, { value }]) => {
      const path = ["matrix", "exclude", index, axis];
      const known = axes.get(axis);
      const choice = known && choiceNamed(known, shown(value));
      if (!known) {
        const hint = didYouMean(axis, axes.keys());
        const message = `the matrix has no axis \`${axis}\``;
        recipe.report(jobCodes["bad-matrix"], path, message, hint, {
          key: true,
        });
      } else if (!choice) {
        const hint = `use one of: ${known.map((c) => c.value).join(", ")}`;
        const message = `the axis \`${axis}\` has no value \`${shown(value)}\``;
        recipe.report(jobCodes["bad-matrix"], path, message, hint);
      }
      return choice;
    });
    return choices.every((choice) => choice !== undefined) ? [choices] : [];
  });
}

/** The value as typed, else in another spelling: `no` for `false`, `1.0` for `1`. */
function choiceNamed(choices: Choice[], typed: string): Choice | undefined {
  const tests = [String, readNumber, readBoolean].map(
    (read) => (choice: Choice) => read(choice.value) === read(typed),
  );
  return tests.map((test) => choices.find(test)).find(Boolean);
}

/** Reports an axis that sets a key of an earlier one, which would make points that differ in name alone. */
function checkOverlap(recipe: Recipe, axes: Map<string, Choice[]>): void {
  const owners = new Map<string, string>();
  for (const [axis, choices] of axes) {
    // Where only some choices set a key, they override the other axis on purpose.
    const [first = [], ...others] = choices.map((c) => leavesOf(c.settings));
    for (const key of first.filter((k) => others.every((o) => o.includes(k)))) {
      const owner = owners.get(key);
      if (owner !== undefined) {
        recipe.report(
          jobCodes["bad-matrix"],
          ["matrix", "axes", axis],
          `the axes \`${owner}\` and \`${axis}\` both set \`${key}\``,
          "vary it on one of them",
          { key: true },
        );
      }
      owners.set(key, axis);
    }
  }
}

function leavesOf(tree: Tree, path: Path = []): string[] {
  if (tree.kind !== "map") return [pathText(path)];
  return [...tree.entries].flatMap(([key, { value }]) =>
    leavesOf(value, [...path, key]),
  );
}

function entriesOf(tree: Tree | undefined): Iterable<[string, Entry]> {
  return tree?.kind === "map" ? tree.entries : [];
}

/** `a.b: 1` as `a: {b: 1}`. */
function nested(dottedKey: string, entry: Entry): MapTree {
  const { keyPlace } = entry;
  return dottedKey.split(".").reduceRight<Tree>(
    (value, key) => ({
      kind: "map",
      entries: new Map([[key, { keyPlace, value }]]),
      place: keyPlace,
    }),
    entry.value,
  ) as MapTree;
}

function shown(tree: Tree): string {
  if (tree.kind === "scalar") return tree.text;
  if (tree.kind === "list") return `[${tree.items.map(shown).join(", ")}]`;
  const pairs = [...tree.entries].map(([k, e]) => `${k}: ${shown(e.value)}`);
  return `{${pairs.join(", ")}}`;
}

/** The last key of an axis, with the first where two axes end alike: `decode-tp`. */
function shortName(axis: string, allAxes: string[]): string {
  const keys = axis.split(".");
  const last = keys.at(-1) ?? "";
  const isShared = allAxes.some((a) => a !== axis && a.endsWith(`.${last}`));
  const name = isShared && keys.length > 1 ? `${keys[0]}-${last}` : last;
  return readable(name);
}

/** A value as part of a name. Where that loses anything, a hash keeps points apart. */
function slug(value: Tree): string {
  const text = shown(value);
  const joined = /^\[[\d, ]+\]$/.test(text)
    ? text.slice(1, -1).replaceAll(", ", "x")
    : text;
  if (/^[\w.+-]{0,39}[\w+-]$/.test(joined)) return joined;
  return readable(`${readable(text).slice(-24)}-${shortHash(text)}`);
}

function readable(text: string): string {
  return text.replaceAll(/[^\w.]+/g, "-").replaceAll(/^[-.]+|[-.]+$/g, "");
}

function nameOf(job: string, point: Choice[]): string {
  const name = [job, ...point.map((choice) => choice.label)].join("-");
  if (name.length <= LONGEST_NAME) return name;
  return `${name.slice(0, LONGEST_NAME - 7)}-${shortHash(name)}`;
}

function shortHash(text: string): string {
  return createHash("sha256").update(text).digest("hex").slice(0, 6);
}
