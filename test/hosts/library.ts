import { spawnSync } from "node:child_process";
import { ROOT } from "../support/project.js";

/** Runs a line of bash after the given parts of the rollout's library. */
export function withLibrary(
  parts: string[],
  line: string,
  args: string[] = [],
  input = "",
) {
  const sources = ["base", "facts", ...parts].map(
    (part) => `source "$0/templates/hosts/lib/${part}.sh"`,
  );
  const script = ["set -euo pipefail", ...sources, line].join("\n");
  return spawnSync("bash", ["--norc", "-c", script, ROOT, ...args], {
    encoding: "utf8",
    input,
    env: { PATH: process.env.PATH, LC_ALL: "C.UTF-8" },
  });
}

/** The .env editor on a file: its output is the edited text. */
export function editDotenv(file: string, ...settings: string[]) {
  return withLibrary(["dotenv"], 'dotenv_edit "$@"', [file, ...settings]);
}
