// The only part of the report that reads results from the disk.
import { readFileSync, readdirSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import {
  DiagnosticError,
  diagnose,
  type Diagnostic,
} from "../diagnostics/diagnostic.js";
import { byName } from "../formats/stored/lists.js";
import { reportCodes } from "./codes.js";
import { SIDE_FILES, readContent, type Content } from "./content.js";

export interface FoundFile {
  /** As the user would type it. */
  readonly path: string;
  readonly content: Content;
}

export interface Folder {
  /** Absolute. */
  readonly path: string;
  /** Undefined for a folder that was named. */
  readonly parent: Folder | undefined;
  readonly files: FoundFile[];
}

export interface Found {
  readonly folders: Folder[];
  readonly skipped: Diagnostic[];
}

const NEVER_SEARCHED = new Set([".git", "node_modules"]);

/** Reads every JSON file at or below `paths` once, however often and by whichever link it is named. */
export function findFiles(paths: readonly string[]): Found {
  const missing = paths.filter((path) => !kindOf(path));
  if (missing.length > 0) {
    throw new DiagnosticError(
      ...missing.map((path) =>
        diagnose(reportCodes["no-results"], path, `there is no folder ${path}`),
      ),
    );
  }
  const search = new Search();
  // Outer folders first, so that what lies in them knows its run.
  const depth = (path: string): number => realpathSync(path).length;
  for (const path of paths.toSorted((a, b) => depth(a) - depth(b))) {
    if (kindOf(path) === "folder") search.addFolder(path, undefined);
    else search.addNamedFile(path);
  }
  search.followLinks();
  return { folders: [...search.folders.values()], skipped: search.skipped };
}

class Search {
  readonly folders = new Map<string, Folder>();
  readonly skipped: Diagnostic[] = [];
  readonly #seen = new Set<string>();
  /** They wait, so that a run goes by its own name and not by a link's, such as `latest`. */
  readonly #links: [path: string, parent: Folder][] = [];

  addFolder(path: string, parent: Folder | undefined): void {
    if (!this.#isNew(path)) return;
    const folder = this.#folderAt(path, parent);
    const entries = readdirSync(path, { withFileTypes: true });
    for (const entry of entries.sort((a, b) => byName(a.name, b.name))) {
      const inner = join(path, entry.name);
      if (NEVER_SEARCHED.has(entry.name)) continue;
      if (entry.isSymbolicLink()) this.#links.push([inner, folder]);
      else this.#add(inner, folder);
    }
  }

  addNamedFile(path: string): void {
    const folder = this.#folderAt(dirname(path), undefined);
    const beside = SIDE_FILES.map((name) => join(dirname(path), name));
    for (const file of [path, ...beside.filter(kindOf)]) {
      this.#skipOnError(file, () => this.#addFile(file, folder));
    }
  }

  followLinks(): void {
    for (const [path, parent] of this.#links) this.#add(path, parent);
  }

  #add(path: string, folder: Folder): void {
    this.#skipOnError(path, () => {
      if (kindOf(path) === "folder") this.addFolder(path, folder);
      else if (/\.json$/i.test(path)) this.#addFile(path, folder);
    });
  }

  #addFile(path: string, folder: Folder): void {
    // A pipe or a device might never end.
    if (kindOf(path) !== "file") throw new Error("it is not a plain file");
    const name = basename(path);
    // Runs may share one plan through links.
    const isKnown = SIDE_FILES.includes(name)
      ? folder.files.some((file) => basename(file.path) === name)
      : !this.#isNew(path);
    if (isKnown) return;
    const content = readContent(name, readFileSync(path, "utf8"));
    folder.files.push({ path, content });
    if (content.kind === "unusable") this.#skip(path, content.reason);
  }

  #folderAt(path: string, parent: Folder | undefined): Folder {
    const real = realpathSync(path);
    const folder = this.folders.get(real) ?? {
      path: resolve(path),
      parent,
      files: [],
    };
    this.folders.set(real, folder);
    return folder;
  }

  #isNew(path: string): boolean {
    const { size } = this.#seen;
    return this.#seen.add(realpathSync(path)).size > size;
  }

  #skipOnError(path: string, read: () => void): void {
    try {
      read();
    } catch (error) {
      this.#skip(path, (error as Error).message);
    }
  }

  #skip(path: string, reason: string): void {
    const code = reportCodes["skipped-file"];
    this.skipped.push(diagnose(code, path, `skipped: ${reason}`));
  }
}

function kindOf(path: string): "folder" | "file" | "other" | undefined {
  try {
    const stats = statSync(path);
    if (stats.isDirectory()) return "folder";
    return stats.isFile() ? "file" : "other";
  } catch {
    return undefined;
  }
}
