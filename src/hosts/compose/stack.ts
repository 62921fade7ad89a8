// Reads a stack from disk: its compose file, the override and `.env` beside it, and what its services extend.
import { posix } from "node:path";
import {
  DiagnosticError,
  refuse,
  type Place,
} from "../../diagnostics/diagnostic.js";
import type { TextFile } from "../../recipe/decode.js";
import { readTextFile, type Disk } from "../../recipe/disk.js";
import { LIMITS } from "../../recipe/limits.js";
import { parseYaml } from "../../recipe/parse.js";
import { childOf, treeAt, type MapTree } from "../../recipe/tree.js";
import { adoptionCodes } from "../adoption-codes.js";
import { parseDotenv, unquoted } from "./dotenv.js";
import { interpolate, type Variables } from "./interpolate.js";
import { Service } from "./service.js";

export interface ComposeStack {
  readonly path: string;
  /** The compose file, then its override if it has one. */
  readonly documents: readonly MapTree[];
  /** Where the files or `.env` name the Compose project. */
  readonly project: string | undefined;
  readonly hasDotenv: boolean;
  readonly services: readonly Service[];
  /** A service's `env_file` values under its `environment`. */
  environmentOf(service: Service): Variables;
}

/** The files that a plain `docker compose up` adds to this one. */
export function overridePaths(path: string): string[] {
  const stem = path.replace(/\.ya?ml$/, "");
  return [`${stem}.override.yml`, `${stem}.override.yaml`];
}

/** Compose's name for the project in a folder. */
export function projectOfFolder(dir: string): string {
  return posix
    .basename(dir)
    .toLowerCase()
    .replaceAll(/[^a-z0-9_-]/g, "")
    .replace(/^[_-]+/, "");
}

export function readComposeStack(disk: Disk, path: string): ComposeStack {
  const folder = posix.dirname(path);
  const documents = [
    path,
    ...overridePaths(path).filter((other) => exists(disk, other)),
  ].map((file) => readDocument(disk, file));
  const dotenv = posix.join(folder, ".env");
  const variables = readVariables(disk, dotenv);
  const name = documents.map((d) => childOf(d, "name")).findLast(Boolean);
  const services = servicesOf(disk, documents, variables);
  if (services.length === 0) {
    refuseCompose(
      path,
      "the file has no `services`",
      "name a stack's compose file",
    );
  }
  for (const service of services) checkContainerName(service);
  return {
    path,
    documents,
    project:
      variables.get("COMPOSE_PROJECT_NAME") ||
      (name?.kind === "scalar" && interpolate(name.text, variables)) ||
      undefined,
    hasDotenv: exists(disk, dotenv),
    services,
    environmentOf(service) {
      const fromFiles = service.joined("env_file").flatMap((item) => {
        const file = service.textOf(childOf(item, "path") ?? item);
        return file
          ? [...readVariables(disk, from(folder, file), variables)]
          : [];
      });
      return new Map([...fromFiles, ...service.environment()]);
    },
  };
}

function checkContainerName(service: Service): void {
  const name = service.text("container_name") ?? service.name;
  if (/^\w[\w.-]*$/.test(name)) return;
  refuseCompose(
    service.tree("container_name")?.place ?? service.place,
    `Docker cannot name a container \`${name}\``,
    "use letters, digits, `.`, `_` and `-`",
  );
}

function servicesOf(
  disk: Disk,
  documents: readonly MapTree[],
  variables: Variables,
): Service[] {
  const services = new Map<string, Service>();
  for (const document of documents) {
    const section = childOf(document, "services");
    if (section?.kind !== "map") continue;
    for (const [name, { keyPlace }] of section.entries) {
      const below = services.get(name);
      const layers = [
        ...(below?.layers ?? []),
        ...layersOf({ disk, variables }, document, name, keyPlace),
      ];
      const place = below?.place ?? keyPlace;
      services.set(name, new Service(name, place, layers, variables));
    }
  }
  return [...services.values()];
}

/** A service's settings after those that it extends. */
function layersOf(
  stack: { disk: Disk; variables: Variables },
  document: MapTree,
  name: string,
  namedAt: Place,
  depth = 0,
): MapTree[] {
  const own = treeAt(document, ["services", name]);
  if (own?.kind !== "map") {
    refuseCompose(namedAt, `service \`${name}\` is missing, or is not a map`);
  }
  const base = childOf(own, "extends");
  if (!base) return [own];
  if (depth >= LIMITS.extendsDepth) {
    refuseCompose(base.place, "`extends` goes round in a loop");
  }
  const reader = new Service(name, namedAt, [own], stack.variables);
  const file = reader.text("extends", "file");
  const baseName = reader.text("extends", "service") ?? reader.text("extends");
  const folder = posix.dirname(own.place.file.path);
  const source = file
    ? readDocument(stack.disk, from(folder, file), base.place)
    : document;
  return [
    ...layersOf(stack, source, baseName ?? "", base.place, depth + 1),
    own,
  ];
}

function readDocument(disk: Disk, path: string, namedAt?: Place): MapTree {
  return parseCompose(readTextFile(disk, path, LIMITS.recipeBytes, namedAt));
}

/** Throws a `DiagnosticError`. */
export function parseCompose(file: TextFile): MapTree {
  try {
    const { tree, duplicates } = parseYaml(file);
    if (duplicates.length > 0) throw new DiagnosticError(...duplicates);
    return tree;
  } catch (error) {
    if (!(error instanceof DiagnosticError)) throw error;
    // A compose file may hold secrets, and `.env` may be named by mistake.
    throw new DiagnosticError(...error.diagnostics.map(unquoted));
  }
}

function readVariables(disk: Disk, path: string, outer?: Variables): Variables {
  if (!exists(disk, path)) return new Map();
  return parseDotenv(readTextFile(disk, path, LIMITS.recipeBytes), outer);
}

function exists(disk: Disk, path: string): boolean {
  return !!disk.list(posix.dirname(path))?.includes(posix.basename(path));
}

function from(folder: string, path: string): string {
  return posix.isAbsolute(path) ? path : posix.join(folder, path);
}

function refuseCompose(
  where: Place | string,
  message: string,
  hint?: string,
): never {
  const code = adoptionCodes["bad-compose"];
  refuse(code, where, message, hint);
}
