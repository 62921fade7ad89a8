import { readFileSync, readdirSync, statSync } from "node:fs";
import { posix, resolve } from "node:path";
import { refuse, type Place } from "../diagnostics/diagnostic.js";
import { nearest } from "../diagnostics/suggest.js";
import { grouped } from "../formats/plain.js";
import { recipeCodes } from "./codes.js";
import { decodeFile, type TextFile } from "./decode.js";

/** Where recipes come from. Paths are relative to the project, with forward slashes. */
export interface Disk {
  /** The names in a folder, sorted; undefined where there is no such folder. */
  list(folder: string): string[] | undefined;
  /** A file's bytes, or its size alone where that is above `maxBytes`. Throws as `node:fs` does. */
  read(path: string, maxBytes: number): Uint8Array | number;
}

export function folderDisk(root: string): Disk {
  return {
    list(folder) {
      const path = resolve(root, folder);
      const stats = statSync(path, { throwIfNoEntry: false });
      return stats?.isDirectory() ? readdirSync(path).sort() : undefined;
    },
    read(path, maxBytes) {
      const stats = statSync(resolve(root, path));
      // A pipe or a device might never end.
      if (!stats.isFile()) throw new Error("it is not a plain file");
      if (stats.size > maxBytes) return stats.size;
      return readFileSync(resolve(root, path));
    },
  };
}

/** A disk that holds `files`, on top of another one if given. */
export function memoryDisk(
  files: ReadonlyMap<string, string | Uint8Array>,
  below?: Disk,
): Disk {
  return {
    list(folder) {
      const own = [...files.keys()]
        .filter((path) => path.startsWith(`${folder}/`))
        .map((path) => path.slice(folder.length + 1).replace(/\/.*/s, ""));
      const others = below?.list(folder);
      if (own.length === 0) return others;
      return [...new Set([...own, ...(others ?? [])])].sort();
    },
    read(path, maxBytes) {
      const content = files.get(path);
      if (content === undefined) {
        if (below) return below.read(path, maxBytes);
        throw Object.assign(new Error(path), { code: "ENOENT" });
      }
      const bytes = Buffer.from(content);
      return bytes.length > maxBytes ? bytes.length : bytes;
    },
  };
}

const REASONS: Record<string, string> = {
  ENOENT: "there is no such file",
  ENOTDIR: "there is no such file",
  ELOOP: "its links form a loop",
  ENAMETOOLONG: "its name is too long",
  EACCES: "permission is denied",
};

/** Throws diagnostics, which point at `namedAt` where a recipe asked for the file. */
export function readTextFile(
  disk: Disk,
  path: string,
  maxBytes: number,
  namedAt?: Place,
  hint = namedAt && "a path is relative to the file that names it",
): TextFile {
  let content: Uint8Array | number;
  try {
    content = disk.read(path, maxBytes);
  } catch (error) {
    const { code = "", message } = error as NodeJS.ErrnoException;
    refuse(
      recipeCodes["unreadable-file"],
      namedAt ?? path,
      `cannot read ${path}: ${REASONS[code] ?? message}`,
      (code === "ENOENT" ? similarFile(disk, path) : undefined) ?? hint,
    );
  }
  if (typeof content !== "number") return decodeFile(path, content);
  refuse(
    recipeCodes["over-limit"],
    namedAt ?? path,
    `${path} has ${grouped(content)} bytes, past the limit of ${grouped(maxBytes)}`,
    "check that this is the right file",
  );
}

function similarFile(disk: Disk, path: string): string | undefined {
  const name = posix.basename(path);
  const others = disk.list(posix.dirname(path))?.filter((n) => n !== name);
  const withEnding = others?.find((other) => posix.parse(other).name === name);
  const meant = withEnding ?? nearest(name, others ?? []);
  return meant && `did you mean \`${meant}\`?`;
}
