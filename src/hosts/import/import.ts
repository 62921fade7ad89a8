// `import compose`: writes the host file, and says what is left for the user to do.
import { existsSync } from "node:fs";
import { join, relative, sep } from "node:path";
import { refuse } from "../../diagnostics/diagnostic.js";
import { DiagnosticLog } from "../../diagnostics/log.js";
import { writeProjectFile } from "../../output/write.js";
import { folderDisk } from "../../recipe/disk.js";
import { RecipeReader } from "../../recipe/reader.js";
import { plural } from "../../formats/plain.js";
import { adoptionCodes } from "../adoption-codes.js";
import type { Note } from "./note.js";
import { importHost, type ImportedHost } from "./host.js";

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
  const path = hostFilePath(dir, host, force);
  const paths = files.map(
    (file) => relative(dir, file).replaceAll(sep, "/") || ".",
  );
  const root = dir.replaceAll(sep, "/");
  const imported = importHost(folderDisk(dir), {
    root,
    paths,
    address: address ?? host,
  });
  requireTenants(imported, paths[0] ?? path);
  writeProjectFile(dir, path, imported.text);
  const unmeasured = [
    "each GPU's memory, each seat's overhead, each neighbour's memory, and each stack's folder on the host",
    ...(address ? [] : [`the host's address; \`${host}\` is assumed`]),
  ];
  return [
    ...report(imported, path, unmeasured),
    "",
    `Next, measure the missing figures: rigsmith observe ${host} --adopt`,
  ];
}

export function hostFilePath(dir: string, host: string, force = false): string {
  const hosts = new RecipeReader(folderDisk(dir), new DiagnosticLog()).list(
    "hosts",
  );
  const path = hosts.get(host) ?? `recipes/hosts/${host}.yaml`;
  if (existsSync(join(dir, path)) && !force) {
    const hint = "add `--force` to replace it, or give another `--host`";
    const code = adoptionCodes["host-exists"];
    refuse(code, path, "the file exists", hint);
  }
  return path;
}

export function requireTenants({ counts }: ImportedHost, path: string): void {
  if (counts.seats + counts.neighbours > 0) return;
  const message =
    "no service runs vLLM or asks for an NVIDIA GPU, under the profiles that are on";
  const hint =
    "name the compose files of the host's GPU containers, and set COMPOSE_PROFILES in .env if they have profiles";
  refuse(adoptionCodes["bad-compose"], path, message, hint);
}

export function report(
  { counts, unknowns, remarks }: ImportedHost,
  path: string,
  unmeasured: readonly string[] = [],
): string[] {
  const { stacks, seats, neighbours } = counts;
  return [
    `Wrote ${path}: ${plural(seats, "vLLM seat")} in ${plural(stacks, "stack")}, and ${plural(neighbours, "other GPU container")}.`,
    ...section("Could not learn:", [...unmeasured, ...unknowns.map(noteLine)]),
    ...section("Also:", remarks.map(noteLine)),
  ];
}

function section(heading: string, lines: readonly string[]): string[] {
  return lines.length === 0 ? [] : ["", heading, ...lines];
}

function noteLine({ file, line, text }: Note): string {
  return `${file}:${line}: ${text}`;
}
