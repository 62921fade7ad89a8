import { createHash } from "node:crypto";
import { posix } from "node:path";
import { DiagnosticError, diagnose } from "../diagnostics/diagnostic.js";
import { jsonText } from "../formats/json.js";
import { rememberedFor } from "../formats/remembered.js";
import { fieldsOf, itemsOf, parseJson } from "../formats/stored/values.js";
import { outputCodes } from "./codes.js";
import { isOutputPath, type OutputFile } from "./files.js";

/** The record of what rigsmith wrote. */
export const MANIFEST = ".rigsmith.json";
const FORMAT = 1;

/** Each file's digest, by its path. The first release recorded none. */
export type Manifest = Map<string, string | undefined>;

/** Enough to tell an edit, which is no forgery. */
export const digestOf = rememberedFor(({ text }: OutputFile): string =>
  createHash("sha1").update(text).digest("hex").slice(0, 12),
);

export function manifestText(manifest: Manifest): string {
  const sorted = [...manifest.keys()].sort();
  // By folder, so that branches which change different jobs merge cleanly.
  const digests: Record<string, Record<string, string | undefined>> = {};
  for (const path of sorted) {
    (digests[posix.dirname(path)] ??= {})[posix.basename(path)] =
      manifest.get(path);
  }
  return jsonText({ format: FORMAT, files: sorted, digests });
}

export function parseManifest(text: string): Manifest {
  const parsed = parseJson(text);
  if (parsed === undefined) {
    throw refusal(
      "the record of generated files is not valid JSON",
      "after a merge conflict, keep the files of both sides and the digests of either; else restore it from git",
    );
  }
  const record = fieldsOf(parsed);
  if (typeof record.format === "number" && record.format > FORMAT) {
    throw refusal(
      `the record has format ${record.format}, and this rigsmith reads format ${FORMAT}`,
      "upgrade rigsmith",
    );
  }
  if (!Array.isArray(record.files)) {
    throw refusal("the record has no list of files", "restore it from git");
  }
  // The second release listed the files at the top of out/ apart.
  const paths = [record.topLevelFiles, record.files].flatMap(itemsOf);
  const entries = paths.map((path): [string, string | undefined] => {
    if (typeof path === "string" && isOutputPath(path)) {
      const folder = fieldsOf(fieldsOf(record.digests)[posix.dirname(path)]);
      const digest = folder[posix.basename(path)];
      return [path, typeof digest === "string" ? digest : undefined];
    }
    throw refusal(
      `the record lists ${JSON.stringify(path)}, which rigsmith cannot have written`,
      "remove that entry, or restore the record from git",
    );
  });
  return new Map(entries);
}

function refusal(message: string, hint: string): DiagnosticError {
  return new DiagnosticError(
    diagnose(outputCodes["bad-manifest"], `out/${MANIFEST}`, message, hint),
  );
}
