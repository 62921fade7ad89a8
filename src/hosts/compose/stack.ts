// Reads a stack as Compose does: its files in turn, what they include, and what their services extend.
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
import {
  childOf,
  isNull,
  toData,
  treeAt,
  type MapTree,
  type Tree,
} from "../../recipe/tree.js";
import { adoptionCodes } from "../adoption-codes.js";
import { unquoted } from "./dotenv.js";
import { exists, from, readVariables } from "./files.js";
import { interpolate, type Variables } from "./interpolate.js";
import { ComposeService, itemsOf, tagOf } from "./service.js";

export interface ComposeStack {
  /** The files that Compose is given, in order. */
  readonly paths: readonly [string, ...string[]];
  /** The folder of its `.env`, in which Compose is run. `COMPOSE_FILE` may name a first file below it. */
  readonly home: string;
  /** Those, and all that they include or extend. */
  readonly files: readonly TextFile[];
  /** The content of each. */
  readonly documents: readonly MapTree[];
  /** False where a file that only the host has was passed over. */
  readonly isWhole: boolean;
  /** Where the files or `.env` name the Compose project. */
  readonly project: string | undefined;
  /** Those that `.env` turns on. */
  readonly profiles: readonly string[];
  readonly hasDotenv: boolean;
  readonly variables: Variables;
  /** Where `.env` chooses another file or service to include or extend than the default one. */
  readonly choices: readonly Place[];
  readonly services: readonly ComposeService[];
  /** A service's `env_file` values under its `environment`. */
  environmentOf(service: ComposeService): Variables;
}

/** Where relative paths start, and what variables hold. An included file has its own. */
interface Scope {
  readonly folder: string;
  readonly variables: Variables;
}

/**
 * Throws a `DiagnosticError`. Planning reads a stack `alone`: without `.env`, which is not in git,
 * and without the files that only the host has.
 */
export function readComposeStack(
  disk: Disk,
  given: string | readonly string[],
  { alone = false, home }: { alone?: boolean; home?: string | undefined } = {},
): ComposeStack {
  const [first = "", ...others] = [given].flat();
  const reader = new StackReader(disk, alone);
  const folder = posix.dirname(first);
  const dotenv = posix.join(home ?? folder, ".env");
  const variables = reader.variables([dotenv], new Map());
  const documents = [first, ...others].map((path) => reader.document(path));
  const services = [
    ...reader.services(documents, { folder, variables }).values(),
  ];
  if (!alone) checkServices(first, services);
  const name = documents.map((d) => childOf(d, "name")).findLast(Boolean);
  return {
    paths: [first, ...others],
    home: home ?? folder,
    files: reader.files,
    documents: reader.files.map(({ path }) => reader.document(path)),
    isWhole: reader.isWhole,
    project:
      variables.get("COMPOSE_PROJECT_NAME") ||
      (name?.kind === "scalar" && interpolate(name.text, variables)) ||
      undefined,
    profiles: variables.get("COMPOSE_PROFILES")?.match(/[^\s,]+/g) ?? [],
    hasDotenv: exists(disk, dotenv),
    variables,
    choices: reader.choices,
    services,
    environmentOf: (service) => reader.environmentOf(service),
  };
}

class StackReader {
  readonly files: TextFile[] = [];
  readonly choices: Place[] = [];
  isWhole = true;
  readonly #disk: Disk;
  readonly #alone: boolean;
  readonly #documents = new Map<string, MapTree>();
  /** By file: where its relative paths start. */
  readonly #folders = new Map<string, string>();

  constructor(disk: Disk, alone: boolean) {
    this.#disk = disk;
    this.#alone = alone;
  }

  document(path: string, namedAt?: Place): MapTree {
    const known = this.#documents.get(path);
    if (known) return known;
    const file = readTextFile(
      this.#disk,
      path,
      LIMITS.attachmentBytes,
      namedAt,
    );
    const document = parseCompose(file);
    this.files.push(file);
    this.#documents.set(path, document);
    return document;
  }

  /** `outer` beats the files, as the shell does. */
  variables(paths: readonly string[], outer: Variables): Variables {
    if (this.#alone) return outer;
    const own = paths.flatMap((path) => [
      ...readVariables(this.#disk, path, outer),
    ]);
    return new Map([...own, ...outer]);
  }

  services(
    documents: readonly MapTree[],
    scope: Scope,
    depth = 0,
  ): Map<string, ComposeService> {
    const services = new Map<string, ComposeService>();
    const merge = (service: ComposeService): void => {
      const below = services.get(service.name);
      services.set(service.name, below?.under(service.layers) ?? service);
    };
    for (const document of documents) {
      this.#folders.set(document.place.file.path, scope.folder);
      for (const item of itemsOf(childOf(document, "include"))) {
        for (const service of this.#included(item, scope, depth))
          merge(service);
      }
      const section = childOf(document, "services");
      if (section?.kind !== "map") continue;
      for (const [name, { keyPlace, value }] of section.entries) {
        if (tagOf(value)) services.delete(name);
        if (tagOf(value) === "reset" || (isNull(value) && services.has(name)))
          continue;
        const layers = this.#layers(document, name, keyPlace, scope.variables);
        merge(new ComposeService(name, keyPlace, layers, scope.variables));
      }
    }
    return services;
  }

  environmentOf(service: ComposeService): Variables {
    const fromFiles = service.joined("env_file").flatMap((item) => {
      const file = service.textOf(childOf(item, "path") ?? item);
      if (!file) return [];
      const path = from(this.#folderOf(item), file);
      return [...readVariables(this.#disk, path, service.variables)];
    });
    return new Map([...fromFiles, ...service.environment()]);
  }

  #included(item: Tree, outer: Scope, depth: number): Iterable<ComposeService> {
    if (depth >= LIMITS.extendsDepth)
      refuseCompose(item.place, "`include` goes round in a loop");
    const pathsIn = (tree: Tree | undefined): string[] =>
      itemsOf(tree).flatMap((path) =>
        path.kind === "scalar"
          ? from(outer.folder, interpolate(path.text, outer.variables))
          : [],
      );
    const paths = pathsIn(childOf(item, "path") ?? item);
    this.#noteChoice(item, outer.variables);
    if (!paths.every((path) => this.#isHere(path))) return [];
    const [folder = posix.dirname(paths[0] ?? "")] = pathsIn(
      childOf(item, "project_directory"),
    );
    const named = pathsIn(childOf(item, "env_file"));
    const variables = this.variables(
      named.length > 0 ? named : [posix.join(folder, ".env")],
      outer.variables,
    );
    const documents = paths.map((path) => this.document(path, item.place));
    return this.services(documents, { folder, variables }, depth + 1).values();
  }

  /** A service's settings after those that it extends. */
  #layers(
    document: MapTree,
    name: string,
    namedAt: Place,
    variables: Variables,
    depth = 0,
  ): MapTree[] {
    const own = treeAt(document, ["services", name]);
    if (own?.kind !== "map") {
      refuseCompose(namedAt, `service \`${name}\` is missing, or is not a map`);
    }
    const base = childOf(own, "extends");
    if (!base) return [own];
    if (depth >= LIMITS.extendsDepth)
      refuseCompose(base.place, "`extends` goes round in a loop");
    this.#noteChoice(base, variables);
    const reader = new ComposeService(name, namedAt, [own], variables);
    const file = reader.text("extends", "file");
    const baseName =
      reader.text("extends", "service") ?? reader.text("extends");
    const path = file && from(this.#folderOf(own), file);
    if (this.#alone && !baseName) return [own];
    if (path && !this.#isHere(path)) return [own];
    const source = path ? this.document(path, base.place) : document;
    return [
      ...this.#layers(source, baseName ?? "", base.place, variables, depth + 1),
      own,
    ];
  }

  #noteChoice(tree: Tree, variables: Variables): void {
    const text = JSON.stringify(toData(tree));
    if (interpolate(text, variables) !== interpolate(text, new Map()))
      this.choices.push(tree.place);
  }

  #folderOf({ place: { file } }: Tree): string {
    return this.#folders.get(file.path) ?? posix.dirname(file.path);
  }

  #isHere(path: string): boolean {
    if (!this.#alone || exists(this.#disk, path)) return true;
    this.isWhole = false;
    return false;
  }
}

function checkServices(
  path: string,
  services: readonly ComposeService[],
): void {
  if (services.length === 0) {
    refuseCompose(
      path,
      "the file has no `services`",
      "name a stack's compose file",
    );
  }
  for (const service of services) {
    const name = service.text("container_name") ?? service.name;
    if (/^\w[\w.-]*$/.test(name)) continue;
    refuseCompose(
      service.tree("container_name")?.place ?? service.place,
      `Docker cannot name a container \`${name}\``,
      "use letters, digits, `.`, `_` and `-`",
    );
  }
}

function parseCompose(file: TextFile): MapTree {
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

export function refuseCompose(
  where: Place | string,
  message: string,
  hint?: string,
): never {
  refuse(adoptionCodes["bad-compose"], where, message, hint);
}
