import { spawnSync } from "node:child_process";
import { chmodSync } from "node:fs";
import { ROOT, tempProject } from "../support/project.js";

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
  const script = [
    "set -euo pipefail",
    "BUNDLE=$0/templates/hosts",
    ...sources,
    line,
  ].join("\n");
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

/** Runs a line of bash once the rollout has parsed this service, as Compose's JSON gives it. */
export function withService(service: object, line: string) {
  const parse =
    "SCRATCH=$1 SEAT=s SERVICE=s STACK=s ENV_PATH=.env; run_compose() { cat; }; dry_parse";
  return withLibrary(
    ["compose"],
    `${parse}; ${line}`,
    [tempProject()],
    JSON.stringify({ services: { s: service } }),
  );
}

/** A folder with a `docker` that gives this container and its image to `inspect`. */
export function dockerWith(container: object, image: object = {}): string {
  const dir = tempProject({
    inspect: JSON.stringify([{ Image: "sha256:1", ...container }]),
    image: JSON.stringify([image]),
    docker: '#!/bin/sh\ncat "${0%/*}/$1"\n',
  });
  chmodSync(`${dir}/docker`, 0o755);
  return dir;
}
