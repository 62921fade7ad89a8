// `${NAME}` in a host file where nothing would fill it in.
import type { Recipe } from "../../recipe/recipe.js";
import { pathText, treeAt, type Path } from "../../recipe/tree.js";
import { hostCodes } from "../codes.js";
import type { SeatCommand } from "../plan/command.js";
import {
  REFERENCE,
  expandableOf,
  type Expandable,
} from "../../recipe/environment.js";

const LOOKS_EXPANDED = /\$(?:\{[A-Za-z_][^\s}]*\}?|[A-Z]\w*)/;
const FROM_DOTENV = '`{expand: "${NAME}"}`';

export function checkVariables(
  recipe: Recipe,
  { seat, flags }: SeatCommand,
): void {
  const { env = {}, volumes = [] } = seat.settings;
  const hint = `to fill it in from the stack's .env, write ${FROM_DOTENV}`;
  for (const [name, value] of Object.entries(env)) {
    const path = [...seat.path, "env", name];
    checkFilledIn(recipe, path, value, hint);
  }
  for (const volume of volumes)
    checkFilledIn(recipe, [...seat.path, "volumes"], volume, hint);
  for (const { path, argv } of flags) {
    const words = argv.map(expandableOf);
    for (const word of words)
      checkFilledIn(
        recipe,
        path,
        word,
        `${hint} as the flag's whole value in \`args\``,
      );
  }
  for (const key of ["image", "model", "service-options"]) {
    for (const [path, text] of textsUnder(recipe, [...seat.path, key])) {
      // A health check or an entrypoint may be a line for the container's shell.
      if (path.includes("healthcheck") || path.includes("entrypoint")) continue;
      checkFilledIn(recipe, path, text, "write the value itself");
    }
  }
}

function checkFilledIn(
  recipe: Recipe,
  path: Path,
  value: Expandable,
  hint: string,
): void {
  const isLiteral = typeof value === "string";
  const found = LOOKS_EXPANDED.exec(
    isLiteral ? value : value.expand.replaceAll(REFERENCE, ""),
  )?.[0];
  if (!found) return;
  recipe.report(
    hostCodes["unfilled-variable"],
    path,
    `\`${pathText(path)}\` holds \`${found}\`, which the seat gets as that very text`,
    isLiteral
      ? hint
      : "`expand` fills in `${NAME}` and `${NAME:-default}`: with braces, and not one inside another",
  );
}

function textsUnder(recipe: Recipe, path: Path): [Path, string][] {
  const tree = treeAt(recipe.tree, path);
  if (!tree) return [];
  if (tree.kind === "scalar") return [[path, tree.text]];
  const keys = tree.kind === "map" ? tree.entries.keys() : tree.items.keys();
  return [...keys].flatMap((key) => textsUnder(recipe, [...path, key]));
}
