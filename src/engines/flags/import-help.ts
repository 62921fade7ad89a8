import { refuse, type SourceFile } from "../../diagnostics/diagnostic.js";
import { jsonText } from "../../formats/json.js";
import { plural } from "../../formats/plain.js";
import { flagCodes } from "./codes.js";
import type { Catalogue } from "./catalogue.js";
import { parseHelpText } from "./help-text.js";
import { CATALOGUE_FORMAT, own, type CatalogueFile } from "./spec.js";
import { catalogueFolder } from "./user-catalogues.js";

export interface ImportedCatalogue {
  /** Relative to the project. */
  readonly path: string;
  readonly text: string;
  readonly summary: string;
}

export interface HelpSource {
  readonly engine: string;
  /** What prints the help. */
  readonly command: string;
  readonly shipped: (version: string) => Catalogue;
}

/** A catalogue of the user's own build, from its help. */
export function importHelp(
  help: SourceFile,
  typedVersion: string,
  { engine, command, shipped }: HelpSource,
): ImportedCatalogue {
  const version = typedVersion.replace(/^v/, "");
  const { label, specs: known, dialect } = shipped(version);
  const found = parseHelpText(help.text, known, dialect);
  const names = Object.keys(found);
  if (names.length === 0) {
    refuse(
      flagCodes["bad-catalogue"],
      help.path,
      "this text lists no flags",
      `save the output of \`${command}\``,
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
    path: `${catalogueFolder(engine)}/${version}.json`,
    text: jsonText(file),
    summary: `${plural(names.length, "flag")}, of which ${label} lacks ${added}${rest}`,
  };
}
