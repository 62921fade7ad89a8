import { spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, relative, resolve } from "node:path";
import { onTestFinished } from "vitest";
import { stringify } from "yaml";
import { formatText } from "../../src/diagnostics/format.js";
import { DiagnosticLog } from "../../src/diagnostics/log.js";
import { loadFrom } from "../../src/project/load.js";
import { planProject } from "../../src/project/plan.js";
import { renderProject } from "../../src/project/render.js";
import { memoryDisk } from "../../src/recipe/disk.js";

export const ROOT = resolve(import.meta.dirname, "../..");
export const CLI = join(ROOT, "dist/cli.cjs");

/** Files by their path in the project. An object is written as YAML. */
export type Files = Record<string, string | Uint8Array | object>;

function contentOf(value: Files[string]) {
  return typeof value === "string" || value instanceof Uint8Array
    ? value
    : stringify(value, { defaultStringType: "QUOTE_DOUBLE", lineWidth: 0 });
}

/** Loads and plans a project that exists only in memory. */
export function planFiles(files: Files) {
  const disk = memoryDisk(
    new Map(Object.entries(files).map(([path, v]) => [path, contentOf(v)])),
  );
  return planProject(loadFrom(disk, new DiagnosticLog()));
}

/** The files of out/ for a project in memory. Throws on any error. */
export function renderFiles(files: Files) {
  return renderProject(planFiles(files));
}

/** A project's diagnostics as the terminal shows them. */
export function messagesOf(files: Files) {
  return formatText(planFiles(files).diagnostics);
}

export function writeFiles(dir: string, files: Files) {
  for (const [path, value] of Object.entries(files)) {
    fs.mkdirSync(dirname(join(dir, path)), { recursive: true });
    fs.writeFileSync(join(dir, path), contentOf(value));
  }
}

/** A folder holding `files`, removed when the current test ends. */
export function tempProject(files: Files = {}) {
  const dir = fs.mkdtempSync(join(tmpdir(), "rigsmith-"));
  onTestFinished(() => fs.rmSync(dir, { recursive: true, force: true }));
  writeFiles(dir, files);
  return dir;
}

/** Runs the built command on the project in `dir`, from that folder. */
export function rigsmith(
  dir: string,
  args: string[],
  env: Record<string, string | undefined> = {},
) {
  if (process.env.RIGSMITH_TESTS === "pure")
    throw new Error(
      "Pure tests do not build the command. Add this file to SCRIPTS in vitest.config.ts.",
    );
  const { status, stdout, stderr } = spawnSync(
    process.execPath,
    [CLI, ...args],
    {
      cwd: dir,
      encoding: "utf8",
      env: { ...process.env, FORCE_COLOR: undefined, ...env },
      maxBuffer: 2 ** 28,
    },
  );
  return { status, stdout, stderr };
}

/** Every file below a folder, by relative path. */
export function readTree(dir: string): Record<string, string> {
  if (!fs.existsSync(dir)) return {};
  const paths = fs
    .readdirSync(dir, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name))
    .sort();
  return Object.fromEntries(
    paths.map((path) => [relative(dir, path), fs.readFileSync(path, "utf8")]),
  );
}
