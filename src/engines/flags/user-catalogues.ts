import * as z from "zod";
import { DiagnosticError, refuse } from "../../diagnostics/diagnostic.js";
import { readTextFile } from "../../recipe/disk.js";
import { LIMITS } from "../../recipe/limits.js";
import type { RecipeReader } from "../../recipe/reader.js";
import { pathText, type Path } from "../../recipe/tree.js";
import { flagCodes } from "./codes.js";
import { CATALOGUE_FORMAT, KINDS, type CatalogueFile } from "./spec.js";

export const catalogueFolder = (engine: string): string => `recipes/${engine}`;

/** The files that `import ENGINE-help` wrote. Each one's name is its version. */
export function loadUserCatalogues(
  { disk, log }: RecipeReader,
  engine: string,
): CatalogueFile[] {
  const entries = disk.list(catalogueFolder(engine)) ?? [];
  return entries
    .filter((entry) => /^[^.].*\.json$/.test(entry))
    .flatMap((entry) => {
      const path = `${catalogueFolder(engine)}/${entry}`;
      try {
        const { text } = readTextFile(disk, path, LIMITS.attachmentBytes);
        const version = entry.replaceAll(/^v|\.json$/g, "");
        return { ...parseCatalogue(path, text, engine), version };
      } catch (error) {
        if (!(error instanceof DiagnosticError)) throw error;
        for (const diagnostic of error.diagnostics) log.add(diagnostic);
        return [];
      }
    });
}

function parseCatalogue(
  path: string,
  text: string,
  engine: string,
): CatalogueFile {
  let cause: string;
  try {
    const { data, error } = catalogueSchema().safeParse(JSON.parse(text));
    if (data) return data;
    const [issue] = error.issues;
    cause = `\`${pathText(issue?.path as Path)}\`: ${issue?.message}`;
  } catch (error) {
    cause = (error as Error).message;
  }
  refuse(
    flagCodes["bad-catalogue"],
    path,
    `this is not a flag catalogue of format ${CATALOGUE_FORMAT}: ${cause}`,
    `write it again with \`rigsmith import ${engine}-help\``,
  );
}

function catalogueSchema(): z.ZodType<CatalogueFile> {
  const names = z.array(z.string()).optional();
  const trait = z.boolean().optional();
  const bound = z.number().optional();
  const spec = z.object({
    kind: z.enum(KINDS),
    aliases: names,
    negations: names,
    choices: names,
    arity: z.enum(["?", "+", "*"]).optional(),
    repeats: trait,
    open: trait,
    folds: trait,
    none: trait,
    auto: trait,
    min: bound,
    max: bound,
    above: bound,
    below: bound,
    get keys() {
      return z.record(z.string(), spec).optional();
    },
  });
  return z.object({
    format: z.literal(CATALOGUE_FORMAT),
    version: z.string(),
    flags: z.record(z.string(), spec),
  });
}
