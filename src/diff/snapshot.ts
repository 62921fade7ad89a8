// One state of out/, from a folder or from memory.
import {
  existsSync,
  lstatSync,
  readFileSync,
  readdirSync,
  readlinkSync,
  statSync,
} from "node:fs";
import { join } from "node:path";
import { refuse } from "../diagnostics/diagnostic.js";
import type { FileMap } from "../output/files.js";
import { MANIFEST } from "../output/manifest.js";
import { diffCodes } from "./codes.js";

export interface StoredFile {
  /** For a link, its target, as in git. */
  readonly bytes: Buffer;
  readonly isExecutable: boolean;
}

export interface Snapshot {
  /** Where it came from, for messages. */
  readonly origin: string;
  /** By path below out/, with forward slashes. */
  readonly files: ReadonlyMap<string, StoredFile>;
}

/** A folder that the user named: an out/, or the project that holds one. */
export function namedSnapshot(path: string): Snapshot {
  const cannotCompare = (message: string): never =>
    refuse(
      diffCodes["cannot-compare"],
      path,
      message,
      "name an out/ folder, or a project that has one",
    );
  if (!existsSync(path) || !statSync(path).isDirectory()) {
    cannotCompare(`there is no folder ${path}`);
  }
  const has = (name: string): boolean => existsSync(join(path, name));
  if ([MANIFEST, "jobs", "hosts"].some(has)) return folderSnapshot(path);
  if (has("out")) return folderSnapshot(join(path, "out"));
  if (readdirSync(path).every((name) => name.startsWith("."))) {
    return { origin: path, files: new Map() };
  }
  return cannotCompare(`${path} holds neither jobs/ nor hosts/`);
}

/** Empty where there is no such folder. */
export function folderSnapshot(root: string, origin = root): Snapshot {
  return { origin, files: new Map(existsSync(root) ? filesIn(root, "") : []) };
}

function filesIn(root: string, folder: string): [string, StoredFile][] {
  return readdirSync(join(root, folder)).flatMap((name) => {
    const path = folder + name;
    const onDisk = join(root, path);
    const stats = lstatSync(onDisk);
    if (stats.isDirectory()) return filesIn(root, `${path}/`);
    if (stats.isSymbolicLink()) {
      const bytes = readlinkSync(onDisk, "buffer");
      return [[path, { bytes, isExecutable: false }]];
    }
    if (!stats.isFile()) return [];
    const isExecutable = (stats.mode & 0o100) !== 0;
    return [[path, { bytes: readFileSync(onDisk), isExecutable }]];
  });
}

export function renderedSnapshot(rendered: FileMap): Snapshot {
  const files = [...rendered].map(([path, file]): [string, StoredFile] => [
    path,
    { bytes: Buffer.from(file.text), isExecutable: file.mode === 0o755 },
  ]);
  return { origin: "out", files: new Map(files) };
}
