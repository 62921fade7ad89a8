// `import compose`: writes the host file, and says what is left for the user to do.
import { existsSync, readdirSync, statSync } from "node:fs";
import { join, relative, sep } from "node:path";
import { refuse } from "../../diagnostics/diagnostic.js";
import { DiagnosticLog } from "../../diagnostics/log.js";
import { writeProjectFile } from "../../output/write.js";
import { folderDisk } from "../../recipe/disk.js";
import { RecipeReader } from "../../recipe/reader.js";
import { plural } from "../../formats/plain.js";
import { adoptionCodes } from "../adoption-codes.js";
import type { Note } from "./advice.js";
import { USUAL_FILE, importHost, type ImportedHost } from "./host.js";

export interface ImportOptions {
  readonly host: string;
  readonly address?: string;
  readonly force?: boolean;
}

/** Returns the lines of its report. Throws a `DiagnosticError`, having written nothing. */
export function importCompose(
  dir: string,
  files: readonly string[],
  { host, address, force }: ImportOptions,
): string[] {
  const disk = folderDisk(dir);
  const hosts = new RecipeReader(disk, new DiagnosticLog()).list("hosts");
  const path = hosts.get(host) ?? `recipes/hosts/${host}.yaml`;
  if (existsSync(join(dir, path)) && !force) {
    const hint = "add `--force` to replace it, or give another `--host`";
    const code = adoptionCodes["host-exists"];
    refuse(code, path, "the file exists", hint);
  }
  const paths = files.map((file) =>
    relative(dir, composeFileAt(file)).replaceAll(sep, "/"),
  );
  const root = dir.replaceAll(sep, "/");
  const imported = importHost(disk, { root, paths, address: address ?? host });
  if (imported.counts.seats + imported.counts.neighbours === 0) {
    const message = "no service runs vLLM or asks for a GPU";
    const hint = "name the compose files of the host's GPU containers";
    const code = adoptionCodes["bad-compose"];
    refuse(code, paths[0] ?? path, message, hint);
  }
  writeProjectFile(dir, path, imported.text);
  return report(imported, path, host, address);
}

/** A folder stands for the compose file in it. */
function composeFileAt(path: string): string {
  if (!statSync(path, { throwIfNoEntry: false })?.isDirectory()) return path;
  const names = readdirSync(path).sort();
  return join(path, names.find((n) => USUAL_FILE.test(n)) ?? "compose.yaml");
}

function report(
  { counts, edits, unknowns, remarks }: ImportedHost,
  path: string,
  host: string,
  address: string | undefined,
): string[] {
  const { stacks, seats, neighbours } = counts;
  return [
    `Wrote ${path}: ${plural(seats, "vLLM seat")} in ${plural(stacks, "stack")}, and ${plural(neighbours, "other GPU container")}.`,
    ...section(
      "To let a rollout pin these seats, edit their compose files:",
      edits.flatMap(noteLines),
    ),
    ...section("Could not learn:", [
      "each card's memory, each seat's overhead, each neighbour's memory, and each stack's folder on the host",
      ...(address ? [] : [`the host's address; \`${host}\` is assumed`]),
      ...unknowns.flatMap(noteLines),
    ]),
    ...section("Also:", remarks.flatMap(noteLines)),
    "",
    `Next, measure the missing figures: rigsmith observe ${host} --adopt`,
  ];
}

function section(heading: string, lines: readonly string[]): string[] {
  return lines.length === 0 ? [] : ["", heading, ...lines];
}

// A line to paste keeps the indentation that it needs in the file, so nothing here is indented.
function noteLines({ file, line, text, paste = [] }: Note): string[] {
  return [`${file}:${line}: ${text}`, ...paste];
}
