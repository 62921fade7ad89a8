import { lstatSync, readFileSync, type Stats } from "node:fs";
import { posix } from "node:path";
import {
  DiagnosticError,
  diagnose,
  type Diagnostic,
} from "../diagnostics/diagnostic.js";
import { outputCodes } from "./codes.js";
import {
  isOutputPath,
  isTopLevel,
  isUsersOwn,
  plainFile,
  type FileMap,
  type OutputFile,
} from "./files.js";
import {
  MANIFEST,
  digestOf,
  manifestText,
  parseManifest,
  type Manifest,
} from "./manifest.js";

/** A file that is not as it should be. Without `before` it is missing; without `after`, an orphan. */
export interface Change {
  readonly path: string;
  readonly before?: OutputFile;
  readonly after?: OutputFile;
  /** Whether `before` is not what rigsmith last wrote there. */
  readonly isEdited?: boolean;
}

/**
 * What it takes to make `outDir` hold `files`. Recorded files outside `inScope` are left alone.
 * So is a user's own top-level file. Throws where any other that rigsmith did not write is in the way.
 */
export function compareOut(
  outDir: string,
  files: FileMap,
  inScope: (path: string) => boolean = () => true,
): Change[] {
  const folder = new OutFolder(outDir);
  const manifest = folder.read(MANIFEST);
  const recorded: Manifest = manifest?.text
    ? parseManifest(manifest.text)
    : new Map();
  const writes: Change[] = [];
  const removals: Change[] = [];
  const kept: Manifest = new Map();
  const change = (
    path: string,
    before?: OutputFile,
    after?: OutputFile,
  ): Change => {
    const digest = recorded.get(path);
    const isEdited =
      before &&
      digest !== undefined &&
      before.text !== "" &&
      before.text !== after?.text &&
      digestOf(before) !== digest;
    return { path, before, after, isEdited };
  };

  for (const [path, after] of files) {
    if (!isOutputPath(path)) throw new Error(`${path} is not a path in out/`);
    if (folder.holdsUsersOwn(path)) continue;
    kept.set(path, digestOf(after));
    const before = folder.read(path);
    const mayReplace = recorded.has(path) || isTopLevel(path);
    if (before && before.text !== after.text && !mayReplace) {
      folder.refuse(path, "exists, and rigsmith did not write it");
    } else if (before?.text !== after.text || before.mode !== after.mode) {
      writes.push(change(path, before, after));
    }
  }
  for (const [path, digest] of recorded) {
    if (files.has(path) || folder.holdsUsersOwn(path)) continue;
    if (!inScope(path)) kept.set(path, digest);
    else {
      const before = folder.read(path);
      if (before) removals.push(change(path, before));
    }
  }
  if (folder.obstacles.length > 0) {
    throw new DiagnosticError(...folder.obstacles.slice(0, 100));
  }

  const after = plainFile(manifestText(kept));
  const isStale = manifest ? manifest.text !== after.text : kept.size > 0;
  const record = isStale ? [{ path: MANIFEST, before: manifest, after }] : [];
  // A run that is killed halfway must leave no file of its own off the record, and
  // no old file under a new digest.
  const known = writes.filter(({ path }) => recorded.has(path));
  const added = writes.filter(({ path }) => !recorded.has(path));
  return [...removals, ...known, ...record, ...added];
}

/** Reads below `out/` without following links, which could lead anywhere. */
class OutFolder {
  readonly obstacles: Diagnostic[] = [];
  readonly #root: string;
  readonly #folders = new Map([[".", true]]);

  constructor(root: string) {
    this.#root = root;
  }

  read(path: string): OutputFile | undefined {
    const stats = this.#stat(path);
    if (!stats) return undefined;
    if (!stats.isFile()) return this.refuse(path, "is not a plain file");
    // Git keeps one executable bit and leaves the rest to the umask, so only that bit counts.
    const mode = stats.mode & 0o100 ? 0o755 : 0o644;
    return { text: readFileSync(`${this.#root}/${path}`, "utf8"), mode };
  }

  holdsUsersOwn(path: string): boolean {
    const stats = isTopLevel(path) && this.#stat(path);
    if (!stats) return false;
    return !stats.isFile() || isUsersOwn(path, this.read(path)?.text ?? "");
  }

  refuse(path: string, reason: string): undefined {
    this.obstacles.push(
      diagnose(
        outputCodes["foreign-file"],
        `out/${path}`,
        `out/${path} ${reason}`,
        "move it away or delete it, then generate again",
      ),
    );
  }

  #stat(path: string): Stats | undefined {
    if (!this.#isFolder(posix.dirname(path))) return undefined;
    return lstatSync(`${this.#root}/${path}`, { throwIfNoEntry: false });
  }

  #isFolder(path: string): boolean {
    let known = this.#folders.get(path);
    if (known === undefined) {
      const stats = this.#stat(path);
      known = stats?.isDirectory() ?? false;
      if (stats && !known) this.refuse(path, "is not a plain folder");
      this.#folders.set(path, known);
    }
    return known;
  }
}
