// `import compose --running`: finds a host's stacks by its containers, copies their compose files, and measures the seats.
import { existsSync, readFileSync } from "node:fs";
import { join, posix } from "node:path";
import { DiagnosticError, refuse } from "../../diagnostics/diagnostic.js";
import { writeProjectFile } from "../../output/write.js";
import type { Disk } from "../../recipe/disk.js";
import { adoptionCodes } from "../adoption-codes.js";
import { OVERRIDE_FILE, homeOf } from "../compose/files.js";
import { readComposeStack } from "../compose/stack.js";
import { runScript, type Connection } from "../observe/connect.js";
import { programFault } from "../observe/faults.js";
import { observeHost, type Outcome } from "../observe/observe.js";
import { parseRecords, type Records } from "../observe/records.js";
import { surveyScript } from "../observe/script.js";
import { hostDisk } from "./host-disk.js";
import { hostOfStacks, type FoundStack } from "./host.js";
import {
  hostFilePath,
  report,
  requireTenants,
  type ImportOptions,
} from "./import.js";

const LABEL = "Config/Labels/com.docker.compose";
const TIMEOUT_SECONDS = 60;

interface GpuContainer {
  readonly container: string;
  readonly gpus: number[];
  readonly project: string;
  readonly service: string;
  readonly dir: string;
  readonly files: string[];
  readonly envFiles: string;
}

/** `.env` is read for its variables, and never written to the project. */
export function importRunning(
  dir: string,
  options: ImportOptions & Omit<Connection, "timeout">,
): Outcome {
  const { host, address = host, force } = options;
  const path = hostFilePath(dir, host, force);
  const connection = { ...options, timeout: TIMEOUT_SECONDS };
  const run = (script: string): string =>
    runScript({ address, place: path }, connection, script);
  const containers = gpuContainers(
    parseRecords(run(surveyScript())),
    host,
    path,
  );
  const disk = hostDisk(run);

  const composed = containers.filter(
    ({ files: [first], dir: folder }) =>
      first &&
      posix.dirname(first) === folder &&
      disk.list(folder)?.includes(posix.basename(first)),
  );
  const projects = [...new Set(composed.map(({ project }) => project))];
  const stacks = projects.map((project) =>
    stackOf(
      disk,
      host,
      composed.filter((c) => c.project === project),
    ),
  );
  const loose = containers.filter(
    ({ container, service, project }) =>
      !stacks.some(
        ({ live, compose }) =>
          live?.project === project &&
          live.services.get(service)?.container === container &&
          compose.services.some(({ name }) => name === service),
      ),
  );
  const imported = hostOfStacks(
    stacks,
    address,
    new Map(loose.map((c) => [c.container, c.gpus])),
  );
  requireTenants(imported, path);

  const copies = imported.served.flatMap(copiesOf);
  if (!force) for (const [copy, text] of copies) refuseOther(dir, copy, text);
  for (const [copy, text] of copies) writeProjectFile(dir, copy, text);
  writeProjectFile(dir, path, imported.text);
  const measured = observeHost(dir, host, {
    ...connection,
    adopt: true,
    allowStopped: true,
  });
  const lines = [
    ...copies.map(([copy]) => `Wrote ${copy}.`),
    ...report(imported, path),
    ...loose.map(
      ({ container }) =>
        `${container}: only counted, as no compose file on the host describes it`,
    ),
    ...composed.flatMap((container) => envFileLines(disk, container)),
    "",
    ...measured.lines,
  ];
  return { ...measured, lines };
}

function gpuContainers(
  { containers, processes, fault }: Records,
  host: string,
  path: string,
): GpuContainer[] {
  if (fault) throw new DiagnosticError(programFault(fault, host, path));
  return [...containers].flatMap(([container, { fields, pids }]) => {
    const gpus = processes
      .filter(({ pid }) => pids.includes(pid))
      .map(({ gpu }) => gpu);
    const label = (name: string): string =>
      fields.get(`${LABEL}.${name}`) ?? "";
    if (gpus.length === 0) return [];
    return {
      container,
      gpus: [...new Set(gpus)].sort((a, b) => a - b),
      project: label("project"),
      service: label("service"),
      dir: label("project.working_dir"),
      envFiles: label("project.environment_file"),
      files: label("project.config_files")
        .split(",")
        .filter((file) => file && posix.basename(file) !== OVERRIDE_FILE),
    };
  });
}

function envFileLines(
  disk: Disk,
  { container, files: [first = ""], envFiles }: GpuContainer,
): string[] {
  const dotenv = posix.join(homeOf(disk, first), ".env");
  if (!envFiles || envFiles === dotenv) return [];
  return [
    `${container}: started with --env-file ${envFiles}, but the import and a rollout read only ${dotenv}; link that to it, and import again`,
  ];
}

function stackOf(
  disk: Disk,
  host: string,
  containers: readonly GpuContainer[],
): FoundStack {
  const { project = "" } = containers[0] ?? {};
  const paths = [...new Set(containers.flatMap(({ files }) => files))];
  const dir = homeOf(disk, paths[0] ?? "");
  const compose = readComposeStack(disk, paths, { home: dir });
  return {
    compose,
    dir,
    path: posix.join(
      "recipes/stacks",
      host,
      project.replaceAll(/[^\w-]/g, "_"),
      posix.basename(compose.paths[0]),
    ),
    live: { project, services: new Map(containers.map((c) => [c.service, c])) },
  };
}

/** Its files by their place in the project, as far as that lies within the host's own folder there. */
function copiesOf({ compose, path }: FoundStack): [string, string][] {
  const folder = posix.dirname(path);
  const dir = posix.dirname(compose.paths[0]);
  return compose.files
    .map(({ path: file, verbatim }): [string, string] => [
      posix.join(folder, posix.relative(dir, file)),
      verbatim,
    ])
    .filter(([copy]) => copy.startsWith(`${posix.dirname(folder)}/`));
}

function refuseOther(dir: string, path: string, text: string): void {
  if (
    !existsSync(join(dir, path)) ||
    readFileSync(join(dir, path), "utf8") === text
  )
    return;
  refuse(
    adoptionCodes["host-exists"],
    path,
    "the file exists, and differs from the host's",
    "add `--force` to replace it",
  );
}
