// Refuses a secret that is written out in a file from which out/ is made.
import { Lexer } from "yaml";
import {
  diagnose,
  type Place,
  type SourceFile,
} from "../diagnostics/diagnostic.js";
import { recipeCodes } from "./codes.js";
import type { Recipe } from "./recipe.js";
import { secretsIn, secretsInYaml, variableFor } from "./secrets.js";
import { pathText, toData, treeAt, type Tree } from "./tree.js";

/** `tree` is the recipe's own, or that of a file which it copies to out/. */
export function checkSecrets(
  recipe: Recipe,
  tree: Tree,
  hintFor: (variable: string) => string,
): void {
  for (const { path, name, value } of secretsIn(toData(tree))) {
    const { place } = treeAt(tree, path) ?? tree;
    const subject = name
      ? `\`${name}\` looks like`
      : `\`${pathText(path)}\` seems to hold`;
    report(recipe, value, place, subject, hintFor(variableFor(name)));
  }
}

/** A comment may be prose, such as `# API key: see the vault`, so there a value must look random too. */
const RANDOM = /^(?=.*\d)(?=.*[a-z])\S{6,}$|^[a-z]{20,}$|^hf_\w{30,}$/i;

/** For a YAML file that is copied to out/ as it is. */
export function checkCommentSecrets(recipe: Recipe, file: SourceFile): void {
  let offset = 0;
  for (const lexeme of new Lexer().lex(file.text)) {
    // The lexer's own marks are not in the text.
    if (!file.text.startsWith(lexeme, offset)) continue;
    const place = { file, offset, length: lexeme.length };
    offset += lexeme.length;
    if (!lexeme.startsWith("#")) continue;
    for (const value of secretsInYaml(lexeme).filter((one) => RANDOM.test(one)))
      report(
        recipe,
        value,
        place,
        "this comment seems to hold",
        "remove it from the comment",
      );
  }
}

function report(
  recipe: Recipe,
  value: string,
  place: Place,
  subject: string,
  hint: string,
): void {
  const code = recipeCodes["secret-in-recipe"];
  recipe.log.conceal([value]);
  if (recipe.allows(code)) return;
  const { source: _, ...diagnostic } = diagnose(
    code,
    place,
    `${subject} a secret, and out/ is committed`,
    hint,
  );
  recipe.log.add(diagnostic);
}
