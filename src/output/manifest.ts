import { DiagnosticError, diagnose } from "../diagnostics/diagnostic.js";
import { jsonText } from "../formats/json.js";
import { fieldsOf, itemsOf, parseJson } from "../formats/stored/values.js";
import { outputCodes } from "./codes.js";
import { isOutputPath, isTopLevel } from "./files.js";

/** The record of what rigsmith wrote. It holds no hashes, so that branches merge cleanly. */
export const MANIFEST = ".rigsmith.json";
const FORMAT = 1;

export function manifestText(paths: Iterable<string>): string {
  const sorted = [...new Set(paths)].sort();
  return jsonText({
    format: FORMAT,
    // A key of their own, since the first release refuses such a path in `files`.
    topLevelFiles: sorted.filter(isTopLevel),
    files: sorted.filter((path) => !isTopLevel(path)),
  });
}

export function parseManifest(text: string): string[] {
  const parsed = parseJson(text);
  if (parsed === undefined) {
    throw refusal(
      "the record of generated files is not valid JSON",
      "after a merge conflict, keep the lines of both sides; else restore it from git",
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
  const paths = [record.topLevelFiles, record.files].flatMap(itemsOf);
  return paths.map((path) => {
    if (typeof path === "string" && isOutputPath(path)) return path;
    throw refusal(
      `the record lists ${JSON.stringify(path)}, which rigsmith cannot have written`,
      "remove that entry, or restore the record from git",
    );
  });
}

function refusal(message: string, hint: string): DiagnosticError {
  return new DiagnosticError(
    diagnose(outputCodes["bad-manifest"], `out/${MANIFEST}`, message, hint),
  );
}
