import {
  mkdirSync,
  renameSync,
  rmSync,
  rmdirSync,
  writeFileSync,
} from "node:fs";
import { dirname, posix } from "node:path";
import { refuse } from "../diagnostics/diagnostic.js";
import { outputCodes } from "./codes.js";
import type { Change } from "./compare.js";
import type { OutputFile } from "./files.js";
import { MANIFEST } from "./manifest.js";

/** Applies all changes, or none: after a failure, what was done is undone. */
export function writeChanges(outDir: string, changes: readonly Change[]): void {
  const begun: Change[] = [];
  const folders = new Set<string>();
  const created: string[] = [];
  try {
    for (const change of changes) {
      begun.push(change);
      const target = `${outDir}/${change.path}`;
      const folder = dirname(target);
      if (!folders.has(folder)) {
        const first = mkdirSync(folder, { recursive: true });
        if (first !== undefined) created.push(first);
        folders.add(folder);
      }
      put(target, change.after, change.before !== undefined);
    }
  } catch (error) {
    const failed = `out/${begun.at(-1)?.path}`;
    for (const { path, before } of begun.reverse()) {
      attempt(() => put(`${outDir}/${path}`, before, true));
    }
    for (const folder of created) {
      attempt(() => rmSync(folder, { recursive: true }));
    }
    refuse(
      outputCodes["cannot-write"],
      failed,
      `cannot write ${failed}: ${(error as Error).message}`,
      "out/ was left as it was; check the folder's permissions and free space",
    );
  }
  for (const { path, after } of changes) {
    if (!after) removeEmptyFolders(outDir, posix.dirname(path));
  }
}

function put(
  target: string,
  file: OutputFile | undefined,
  exists: boolean,
): void {
  if (file && target.endsWith(`/${MANIFEST}`)) {
    replaceFile(target, file.text);
    return;
  }
  // A script that is running keeps its old file, and a killed run leaves no draft behind.
  if (exists) rmSync(target, { force: true });
  // With the encoding named, Node.js writes in one call and makes no buffer.
  if (file)
    writeFileSync(target, file.text, { mode: file.mode, encoding: "utf8" });
}

/** Replaces a file in one step, so that a reader never sees half of it. */
export function replaceFile(target: string, text: string, mode = 0o644): void {
  // Always the same name, so that the next run takes over one that was left.
  const draft = `${target}.tmp`;
  try {
    writeFileSync(draft, text, { mode });
    renameSync(draft, target);
  } catch (error) {
    attempt(() => rmSync(draft));
    throw error;
  }
}

/** Writes one file of a project outside `out/`, such as an imported recipe. */
export function writeProjectFile(
  dir: string,
  path: string,
  text: string,
): void {
  try {
    mkdirSync(dirname(`${dir}/${path}`), { recursive: true });
    replaceFile(`${dir}/${path}`, text);
  } catch (error) {
    const message = `cannot write ${path}: ${(error as Error).message}`;
    const hint = "check the folder's permissions and free space";
    refuse(outputCodes["cannot-write"], path, message, hint);
  }
}

function removeEmptyFolders(outDir: string, folder: string): void {
  if (folder !== "." && attempt(() => rmdirSync(`${outDir}/${folder}`))) {
    removeEmptyFolders(outDir, posix.dirname(folder));
  }
}

function attempt(action: () => void): boolean {
  try {
    action();
    return true;
  } catch {
    return false;
  }
}
