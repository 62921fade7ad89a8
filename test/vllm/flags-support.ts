import * as z from "zod";
import { DiagnosticLog } from "../../src/diagnostics/log.js";
import { memoryDisk } from "../../src/recipe/disk.js";
import { commonKeys } from "../../src/recipe/fields.js";
import { RecipeReader } from "../../src/recipe/reader.js";
import { readRecipe } from "../../src/recipe/validate.js";
import {
  flagKeys,
  readFlags,
  vllmVersion,
} from "../../src/engines/flags/index.js";
import { Catalogues } from "../../src/engines/vllm/catalogues.js";

const schema = z.strictObject({
  ...commonKeys,
  ...flagKeys,
  "vllm-version": vllmVersion.optional(),
});
const OWNED = {
  "tensor-parallel-size": "use `tp`",
  "enable-expert-parallel": "use its key",
};

/** Reads the flags of a recipe that holds nothing else. */
export function flagsOf(yaml: string, others: Record<string, string> = {}) {
  const log = new DiagnosticLog();
  const files = new Map(Object.entries({ "r.yaml": yaml, ...others }));
  const reader = new RecipeReader(memoryDisk(files), log);
  const recipe = reader.open("r.yaml", schema)!;
  const settings = readRecipe(recipe, schema)!;
  const catalogue = new Catalogues(reader).for(settings["vllm-version"]);
  const flags = readFlags(recipe, [], settings, catalogue, OWNED);
  const diagnostics = log.list();
  const codes = diagnostics.map(({ code }) => code);
  return {
    flags,
    argv: flags.flatMap((flag) => flag.argv),
    diagnostics,
    codes,
  };
}
