// `$NAME` in a recipe where it would not give the node's variable.
import type { Recipe } from "../../recipe/recipe.js";
import { pathText, treeAt, type Path } from "../../recipe/tree.js";
import { expanded } from "../../services/word.js";
import { ROLES } from "../../engines/role.js";
import { jobCodes } from "../codes.js";
import { ADDRESS } from "../helpers/schema.js";

const LOOKS_EXPANDED = /\$(?:\{[A-Za-z_][^\s}]*\}?|[A-Z]\w*)/;
const WRITE_OUT = "write the value itself";

/** Paths that are always literal, each with its mend. */
const LITERAL_PATHS: [Path, string][] = [
  [["model", "path"], `${WRITE_OUT}, or set \`MODEL_DIR\` when submitting`],
  [["container", "image"], WRITE_OUT],
  [["container", "mounts"], WRITE_OUT],
];

export function checkVariables(recipe: Recipe): void {
  for (const [path, hint] of LITERAL_PATHS) checkLiteral(recipe, path, hint);
  checkExpandable(recipe, ["logs-dir"]);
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
}

function checkExpandable(recipe: Recipe, setting: Path): void {
  if (!recipe.isSound(setting)) return;
  const path = [...setting, "expand"];
  const tree = treeAt(recipe.tree, path);
  if (tree?.kind !== "scalar") {
    const hint = 'to fill it in on the node, write `{expand: "${NAME}"}`';
    checkLiteral(recipe, setting, hint);
    return;
  }
  const word = expanded(tree.text);
  const rest = [word].flat().filter((part) => typeof part === "string");
  const hint = "`expand` fills in `${NAME}` alone: with braces, and no default";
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
