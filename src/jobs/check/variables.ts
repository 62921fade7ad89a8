// `$NAME` in a recipe where it would not give the node's variable.
import type { Recipe } from "../../recipe/recipe.js";
import { pathText, treeAt, type Path } from "../../recipe/tree.js";
import { expanded } from "../../services/word.js";
import { flagCodes } from "../../engines/flags/codes.js";
import { ROLES } from "../../engines/role.js";
import { jobCodes } from "../codes.js";
import { ADDRESS } from "../helpers/schema.js";

const LOOKS_EXPANDED = /\$(?:\{[A-Za-z_][^\s}]*\}?|[A-Z]\w*)/;
const WRITE_OUT = "write the value itself";

/** Paths that are always literal, each with its fix. */
const LITERAL_PATHS: [Path, string][] = [
  [["model", "path"], `${WRITE_OUT}, or set \`MODEL_DIR\` when submitting`],
  [["container", "image"], WRITE_OUT],
  [["container", "mounts"], WRITE_OUT],
];

export function checkVariables(recipe: Recipe): void {
  for (const [path, hint] of LITERAL_PATHS) checkLiteral(recipe, path, hint);
  checkExpandable(recipe, ["logs-dir"]);
  checkExpandable(recipe, ["cache-dir"]);
  const membersOf = (key: string): Path[] => {
    const named = treeAt(recipe.tree, [key]);
    const names = named?.kind === "map" ? [...named.entries.keys()] : [];
    return names.map((name) => [key, name]);
  };
  const workloads = membersOf("benchmarks");
  for (const path of [["benchmark"], ...workloads]) {
    checkLiteral(recipe, [...path, "dataset", "path"], WRITE_OUT);
  }
  const owners = [
    [],
    ...ROLES.map((role) => [role]),
    ["benchmark"],
    ...workloads,
    ["router"],
    ...membersOf("services"),
  ];
  for (const section of owners.map((owner) => [...owner, "env"])) {
    const tree = treeAt(recipe.tree, section);
    for (const name of tree?.kind === "map" ? tree.entries.keys() : []) {
      checkExpandable(recipe, [...section, name]);
    }
  }
  for (const owner of [...owners, ["eval"]]) {
    checkArgs(recipe, [...owner, "args"]);
  }
}

/** Only a flag's whole value, or an item of its list, is filled in. */
function checkArgs(recipe: Recipe, path: Path, depth = 0): void {
  const tree = treeAt(recipe.tree, path);
  if (!tree || tree.kind === "scalar") return;
  if (tree.kind === "list") {
    for (const at of tree.items.keys()) checkArgs(recipe, [...path, at], depth);
  } else if (depth === 0 || !tree.entries.has("expand")) {
    for (const key of tree.entries.keys()) {
      checkArgs(recipe, [...path, key], depth + 1);
    }
  } else if (depth === 1) {
    checkExpandable(recipe, path);
  } else if (tree.entries.size === 1) {
    recipe.report(
      flagCodes["bad-flag-value"],
      path,
      "`expand` inside a flag's JSON would be passed on as it is",
      "make the whole JSON the text of one `expand`",
    );
  }
}

function checkExpandable(recipe: Recipe, setting: Path): void {
  if (!recipe.isValid(setting)) return;
  const path = [...setting, "expand"];
  const tree = treeAt(recipe.tree, path);
  if (tree?.kind !== "scalar") {
    const hint = 'to fill it in on the node, write `{expand: "${NAME}"}`';
    checkLiteral(recipe, setting, hint);
    return;
  }
  const word = expanded(tree.text);
  const rest = [word].flat().filter((part) => typeof part === "string");
  const hint =
    "`expand` fills in `${NAME}` and `${NAME:-default}`: with braces, and not one inside another";
  warnOfLeftover(recipe, path, rest.join(" "), hint);
}

function checkLiteral(recipe: Recipe, path: Path, hint: string): void {
  const tree = treeAt(recipe.tree, path);
  if (tree?.kind === "scalar") warnOfLeftover(recipe, path, tree.text, hint);
  if (tree?.kind !== "list") return;
  for (const index of tree.items.keys()) {
    checkLiteral(recipe, [...path, index], hint);
  }
}

function warnOfLeftover(
  recipe: Recipe,
  path: Path,
  text: string,
  hint: string,
): void {
  const word = LOOKS_EXPANDED.exec(text.replaceAll(ADDRESS, ""))?.[0];
  if (word === undefined) return;
  const message = `\`${word}\` in \`${pathText(path)}\` stays as typed`;
  recipe.report(jobCodes["not-expanded"], path, message, hint, { word });
}
