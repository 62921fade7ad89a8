// Reads run folders and results from the disk.
import { readFileSync, readdirSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import {
  DiagnosticError,
  diagnose,
  type Diagnostic,
} from "../diagnostics/diagnostic.js";
import { byName } from "../formats/stored/lists.js";
import { textOf, type Fields } from "../formats/stored/values.js";
import { encodingOf } from "../recipe/decode.js";
import { reportCodes } from "./codes.js";
import { SIDE_FILES, readContent, type Content } from "./content.js";
import { AIPERF_EXTRAS, AIPERF_MARKS } from "./other-clients.js";
import { POWER_LOG } from "./power.js";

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
  /** Whether it has the mark that a submitted job removes as it starts. */
  isUnclaimed?: boolean;
  /** False where only some of its files were named. */
  isSearched?: boolean;
}

export interface Found {
  readonly folders: Folder[];
  readonly skipped: Diagnostic[];
}

/** `states` leaves out results, scores and logs. */
export type Depth = "states" | "results";

const NEVER_SEARCHED = new Set([".git", "node_modules"]);

/** Reads every JSON file at or below `paths` once, however often and by whichever link it is named. */
export function findFiles(
  paths: readonly string[],
  depthOfSearch: Depth,
): Found {
  const missing = paths.filter((path) => !kindOf(path));
  if (missing.length > 0) {
    throw new DiagnosticError(
      ...missing.map((path) =>
        diagnose(reportCodes["no-results"], path, `there is no folder ${path}`),
      ),
    );
  }
  const search = new Search(depthOfSearch);
  // Outer folders first, so that what lies in them knows its run.
  const depth = (path: string): number => realpathSync.native(path).length;
  for (const path of paths.toSorted((a, b) => depth(a) - depth(b))) {
    if (kindOf(path) === "folder") search.addFolder(path, undefined);
    else search.addNamedFile(path);
  }
  search.followLinks();
  search.followResumes();
  search.skipForeignFiles();
  return {
    folders: [...search.folders.values()],
    skipped: search.skipped.sort((a, b) => byName(a.file, b.file)),
  };
}

class Search {
  readonly folders = new Map<string, Folder>();
  readonly skipped: Diagnostic[] = [];
  readonly #seen = new Set<string>();
  /** They wait, so that a run goes by its own name and not by a link's, such as `latest`. */
  readonly #links: [path: string, parent: Folder][] = [];
  readonly #depth: Depth;

  constructor(depth: Depth) {
    this.#depth = depth;
  }

  addFolder(path: string, parent: Folder | undefined): void {
    if (!this.#isNew(path)) return;
    const folder = this.#folderAt(path, parent);
    folder.isSearched = true;
    const entries = readdirSync(path, { withFileTypes: true });
    const isAiperfs = entries.some(({ name }) => AIPERF_MARKS.has(name));
    const isRun = entries.some(({ name }) => name === "plan.json");
    for (const entry of entries.sort((a, b) => byName(a.name, b.name))) {
      const inner = join(path, entry.name);
      if (NEVER_SEARCHED.has(entry.name)) continue;
      if (isAiperfs && AIPERF_EXTRAS.test(entry.name)) continue;
      // What a job has judged of these lies beside its plan.
      if (isRun && entry.name === "aiperf") continue;
      if (entry.name === ".unclaimed") folder.isUnclaimed = true;
      else if (entry.isSymbolicLink()) this.#links.push([inner, folder]);
      else if (!entry.isFile()) this.#add(inner, folder);
      else if (this.#wants(entry.name)) this.#add(inner, folder, "file");
    }
  }

  addNamedFile(path: string): void {
    const folder = this.#folderAt(dirname(path), undefined);
    const beside = SIDE_FILES.map((name) => join(dirname(path), name));
    for (const file of [path, ...beside.filter(kindOf)]) {
      this.#skipOnError(file, () => this.#addFile(file, folder));
    }
    const records = join(dirname(path), "points");
    if (this.#depth === "states" || kindOf(records) !== "folder") return;
    this.#skipOnError(records, () => {
      for (const name of readdirSync(records).filter((own) =>
        own.endsWith(".json"),
      )) {
        const file = join(records, name);
        const found = {
          path: file,
          content: contentOf(file),
        };
        if (resultOfRecord(found) === resolve(path) && this.#isNew(file))
          folder.files.push(found);
      }
    });
  }

  followLinks(): void {
    for (const [path, parent] of this.#links) this.#add(path, parent);
  }

  /** A resumed run is whole only with the one before it, which need not have been named. */
  followResumes(): void {
    for (const folder of this.folders.values()) {
      const earlier = placesOfResumed(folder).find(kindOf);
      if (earlier)
        this.#skipOnError(earlier, () => this.addFolder(earlier, undefined));
    }
  }

  /** A result that a record names is the job's own, in whichever form its client wrote it. */
  skipForeignFiles(): void {
    const files = [...this.folders.values()].flatMap((folder) => folder.files);
    const judged = new Set(files.map(resultOfRecord));
    for (const { path, content } of files) {
      if (content.kind === "foreign" && !judged.has(resolve(path)))
        this.#skip(path, "it is neither a benchmark's result nor lm-eval's");
    }
  }

  #wants(name: string): boolean {
    if (this.#depth === "states") return SIDE_FILES.includes(name);
    return /\.json$/i.test(name) || POWER_LOG.test(name);
  }

  #add(path: string, folder: Folder, kind = kindOf(path)): void {
    this.#skipOnError(path, () => {
      if (kind === "folder") this.addFolder(path, folder);
      else if (this.#wants(basename(path))) this.#addFile(path, folder, kind);
    });
  }

  #addFile(path: string, folder: Folder, kind = kindOf(path)): void {
    // A pipe or a device might never end.
    if (kind !== "file") throw new Error("it is not a plain file");
    const name = basename(path);
    // Runs may share one plan through links.
    const isKnown = SIDE_FILES.includes(name)
      ? folder.files.some((file) => basename(file.path) === name)
      : !this.#isNew(path);
    if (isKnown) return;
    const content = contentOf(path);
    folder.files.push({ path, content });
    if (content.kind === "unusable") this.#skip(path, content.reason);
  }

  #folderAt(path: string, parent: Folder | undefined): Folder {
    const real = realpathSync.native(path);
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
    return this.#seen.add(realpathSync.native(path)).size > size;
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

/** Absolute. A record lies in its run's `points/`. */
export function resultOfRecord({
  path,
  content,
}: FoundFile): string | undefined {
  return content.kind === "point"
    ? resolve(path, "../..", String(content.record.result))
    : undefined;
}

function contentOf(path: string): Content {
  try {
    return readContent(basename(path), readText(path));
  } catch (error) {
    return { kind: "unusable", reason: (error as Error).message };
  }
}

/** A run may have ended between the reading of its files and the question whether it lives. */
export function endedMeanwhile({ path }: Folder): Fields | undefined {
  const content = contentOf(join(path, "status.json"));
  return content.kind === "status" && content.fields.state !== "RUNNING"
    ? content.fields
    : undefined;
}

function readText(path: string): string {
  const bytes = readFileSync(path);
  return new TextDecoder(encodingOf(bytes)).decode(bytes);
}

/** Where the run that a folder resumes may be: beside it, which holds after a copy too, or where it was. */
export function placesOfResumed({ path, files }: Folder): string[] {
  const [named] = files.flatMap(({ content }) =>
    "fields" in content ? (textOf(content.fields.resumes) ?? []) : [],
  );
  if (named === undefined) return [];
  return [join(dirname(path), basename(named)), named].filter(
    (place) => place !== path,
  );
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
