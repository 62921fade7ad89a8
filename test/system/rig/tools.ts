import { existsSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";

/** Where install.sh unpacks what it does not install. */
export const CACHE = join(
  process.env.XDG_CACHE_HOME || join(homedir(), ".cache"),
  "rigsmith-tests",
);

/** The caller's PATH, then the daemons' folders and the unpacked tools. */
export const TOOL_PATH = `${process.env.PATH}:/usr/sbin:/sbin:${CACHE}/bin`;

export function findTool(name: string): string | undefined {
  const path = TOOL_PATH.split(":")
    .map((folder) => join(folder, name))
    .find((candidate) => existsSync(candidate));
  return path && realpathSync(path);
}

/** The path of a program that install.sh provides. */
export function tool(name: string): string {
  const path = findTool(name);
  if (path) return path;
  throw new Error(`${name} is missing: npm run test:system installs it.`);
}
