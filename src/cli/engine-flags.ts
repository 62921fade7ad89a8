import * as z from "zod";
import { DiagnosticError, hasErrors } from "../diagnostics/diagnostic.js";
import { DiagnosticLog } from "../diagnostics/log.js";
import {
  flagKeys,
  readFlags,
  type Catalogue,
  type Flag,
} from "../engines/flags/index.js";
import { bashCommand } from "../formats/bash.js";
import { yamlText } from "../formats/yaml.js";
import { memoryDisk } from "../recipe/disk.js";
import { RecipeReader } from "../recipe/reader.js";
import { readRecipe } from "../recipe/validate.js";
import { printDiagnostics } from "./terminal.js";

const SOURCE = "ENGINE_FLAGS";

/** An engine's flags from rigsmith's own command line, read and judged as a recipe's `extra-args` are. */
export function readEngineFlags(
  words: readonly string[],
  catalogue: Catalogue,
): Flag[] {
  if (words.length === 0) return [];
  const schema = z.strictObject(flagKeys);
  const text = yamlText({ "extra-args": bashCommand(words) });
  const log = new DiagnosticLog();
  const recipe = new RecipeReader(
    memoryDisk(new Map([[SOURCE, text]])),
    log,
  ).open(SOURCE, schema);
  const settings = recipe && readRecipe(recipe, schema);
  const flags =
    recipe && settings ? readFlags(recipe, [], settings, catalogue, {}) : [];
  if (hasErrors(log.list())) throw new DiagnosticError(...log.list());
  printDiagnostics(log.list());
  return flags;
}
