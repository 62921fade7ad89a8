import { spawnSync } from "node:child_process";
import {
  mkdirSync,
  mkdtempSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

/** A script on disk, or one held as text under the name that findings will carry. */
export type Script = string | { name: string; text: string };

const TOOLS = fileURLToPath(new URL("../../.tools", import.meta.url));

/** Each leaves `bin/shellcheck` in the working directory, without root. */
const UNPACKERS = [
  `mkdir -p lists/partial cache
   own=(-o "Dir::State::Lists=$PWD/lists" -o "Dir::Cache=$PWD/cache")
   apt-get download shellcheck ||
     { apt-get "\${own[@]}" update && apt-get "\${own[@]}" download shellcheck; }
   dpkg -x shellcheck_*.deb deb
   mkdir bin && mv deb/usr/bin/shellcheck bin/
   rm -rf lists cache deb ./*.deb`,
  `micromamba create -y -q -r "$PWD/root" -p "$PWD/env" -c conda-forge shellcheck
   ln -s env/bin bin`,
];

function answers([program, ...args]: string[]): boolean {
  const { stdout } = spawnSync(program!, [...args, "--version"], {
    encoding: "utf8",
    stdio: ["ignore", "pipe", "ignore"],
    timeout: 45_000,
  });
  return /^version: /m.test(stdout ?? "");
}

/** Unpacks aside and renames, so workers that race never see half a copy. */
function unpack(script: string, tools: string): void {
  mkdirSync(tools, { recursive: true });
  const draft = mkdtempSync(join(tools, "draft-"));
  try {
    spawnSync("bash", ["-ec", script], { cwd: draft, stdio: "ignore" });
    if (answers([join(draft, "bin/shellcheck")]))
      renameSync(draft, join(tools, "shellcheck"));
  } catch (error) {
    // Another worker got there first, and its copy is as good.
    if ((error as NodeJS.ErrnoException).code !== "ENOTEMPTY") throw error;
  } finally {
    rmSync(draft, { recursive: true, force: true });
  }
}

/** The command that runs ShellCheck: from PATH, else through npx, else unpacked into `tools`. */
export function findShellcheck(tools = TOOLS): string[] {
  const unpacked = [join(tools, "shellcheck/bin/shellcheck")];
  // An unpacked copy means that npx has failed before, and asking again is slow.
  const ready = [["shellcheck"], unpacked, ["npx", "--yes", "shellcheck"]].find(
    answers,
  );
  if (ready) return ready;
  for (const script of UNPACKERS) {
    unpack(script, tools);
    if (answers(unpacked)) return unpacked;
  }
  throw new Error(
    "ShellCheck is not on PATH, and neither npx, apt-get nor micromamba could fetch it. " +
      "Install it (apt-get install shellcheck, dnf install ShellCheck or brew install shellcheck) and run the tests again.",
  );
}

let command: string[] | undefined;

/** ShellCheck's findings, each as `name:line:column: level: message [SC1234]`. */
export function shellcheck(scripts: Script[], flags: string[] = []): string[] {
  if (scripts.length === 0) throw new Error("There is no script to check.");
  const [program, ...args] = (command ??= findShellcheck());
  const folder = mkdtempSync(join(tmpdir(), "rigsmith-shellcheck-"));
  try {
    const names = new Map<string, string>();
    const paths = scripts.map((script, index) => {
      if (typeof script === "string") return script;
      const path = join(folder, `script-${index}`);
      writeFileSync(path, script.text);
      names.set(path, script.name);
      return path;
    });
    const { status, stdout, stderr } = spawnSync(
      program!,
      [...args, "--norc", "--format=gcc", ...flags, ...paths],
      { encoding: "utf8", maxBuffer: 1 << 26 },
    );
    const findings = stdout
      .split("\n")
      .filter((line) => /\[SC\d+]$/.test(line));
    if (status !== (findings.length > 0 ? 1 : 0))
      throw new Error(`ShellCheck ended with status ${status}: ${stderr}`);
    return findings.map((line) =>
      line.replace(/^[^:]+/, (path) => names.get(path) ?? path),
    );
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
