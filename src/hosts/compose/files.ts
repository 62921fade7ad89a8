// Which files a plain `docker compose` reads in a folder.
import { posix } from "node:path";
import { DiagnosticError } from "../../diagnostics/diagnostic.js";
import { readTextFile, type Disk } from "../../recipe/disk.js";
import { LIMITS } from "../../recipe/limits.js";
import { parseDotenv } from "./dotenv.js";
import type { Variables } from "./interpolate.js";

/** What a rollout writes beside the user's own files. */
export const OVERRIDE_FILE = "compose.rigsmith.yaml";

// Each in the order of Compose's preference. An override's stem need not be that of the file.
export const USUAL_FILES = [
  "compose.yaml",
  "compose.yml",
  "docker-compose.yml",
  "docker-compose.yaml",
];
const USUAL_OVERRIDES = [
  "compose.override.yml",
  "compose.override.yaml",
  "docker-compose.override.yml",
  "docker-compose.override.yaml",
];

/** In the order in which they are merged. */
export function filesOfFolder(disk: Disk, folder: string): string[] {
  const variables = readVariables(disk, posix.join(folder, ".env"));
  const separator = variables.get("COMPOSE_PATH_SEPARATOR") || ":";
  const named = variables.get("COMPOSE_FILE")?.split(separator).filter(Boolean);
  const present = (name: string): boolean => exists(disk, from(folder, name));
  const names = named?.length
    ? named
    : [
        USUAL_FILES.find(present) ?? "compose.yaml",
        USUAL_OVERRIDES.find(present),
      ];
  return names.flatMap((name) =>
    name && name !== OVERRIDE_FILE ? from(folder, name) : [],
  );
}

/** The folder in which Compose is run: that of the first file, unless a `.env` up to two folders above names it. */
export function homeOf(disk: Disk, first: string): string {
  const own = posix.dirname(first);
  if (exists(disk, posix.join(own, ".env"))) return own;
  const namesIt = (folder: string): boolean => {
    try {
      return filesOfFolder(disk, folder)[0] === first;
    } catch (error) {
      // A `.env` that cannot be read may be anyone's.
      if (error instanceof DiagnosticError) return false;
      throw error;
    }
  };
  return ["..", "../.."].map((up) => posix.join(own, up)).find(namesIt) ?? own;
}

/** Compose's name for the project in a folder. */
export function projectOfFolder(dir: string): string {
  return posix
    .basename(dir)
    .toLowerCase()
    .replaceAll(/[^a-z0-9_-]/g, "")
    .replace(/^[_-]+/, "");
}

export function readVariables(
  disk: Disk,
  path: string,
  outer?: Variables,
): Variables {
  if (!exists(disk, path)) return new Map();
  return parseDotenv(readTextFile(disk, path, LIMITS.recipeBytes), outer);
}

export function exists(disk: Disk, path: string): boolean {
  return !!disk.list(posix.dirname(path))?.includes(posix.basename(path));
}

export function from(folder: string, path: string): string {
  return posix.isAbsolute(path) ? path : posix.join(folder, path);
}
