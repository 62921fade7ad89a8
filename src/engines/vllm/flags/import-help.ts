import { refuse, type SourceFile } from "../../../diagnostics/diagnostic.js";
import { jsonText } from "../../../formats/json.js";
import { plural } from "../../../formats/plain.js";
import { vllmCodes } from "../codes.js";
import { shippedCatalogue } from "./catalogues.js";
import { parseHelpText } from "./help-text.js";
import { CATALOGUE_FORMAT, own, type CatalogueFile } from "./spec.js";
import { CATALOGUE_FOLDER } from "./user-catalogues.js";

export interface ImportedCatalogue {
  /** Relative to the project. */
  readonly path: string;
  readonly text: string;
  readonly summary: string;
}

/** A catalogue of the user's own build, from its `vllm serve --help=all`. */
export function importHelp(
  help: SourceFile,
  typedVersion: string,
): ImportedCatalogue {
  const version = typedVersion.replace(/^v/, "");
  const { label, specs: known } = shippedCatalogue(version);
  const found = parseHelpText(help.text, known);
  const names = Object.keys(found);
  if (names.length === 0) {
    refuse(
      vllmCodes["bad-catalogue"],
      help.path,
      "this text lists no flags",
      "save the output of `vllm serve --help=all`",
    );
  }
  // The help of one section, or a few lines of it, says nothing against the flags that it leaves out.
  const isExcerpt = names.length < Object.keys(known).length / 3;
  const flags = isExcerpt ? { ...known, ...found } : found;
  const file: CatalogueFile = { format: CATALOGUE_FORMAT, version, flags };
  const added = names.filter((name) => !own(known, name)).length;
  const rest = isExcerpt
    ? `. That is not the whole help, so the other flags of ${label} are kept`
    : "";
  return {
    path: `${CATALOGUE_FOLDER}/${version}.json`,
    text: jsonText(file),
    summary: `${plural(names.length, "flag")}, of which ${label} lacks ${added}${rest}`,
  };
}
