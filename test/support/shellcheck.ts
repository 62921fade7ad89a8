import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** A script on disk, or one held as text under the name that findings will carry. */
export type Script = string | { name: string; text: string };

/** ShellCheck's findings, each as `name:line:column: level: message [SC1234]`. */
export function shellcheck(scripts: Script[], flags: string[] = []): string[] {
  if (scripts.length === 0) throw new Error("There is no script to check.");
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
    const { error, status, stdout, stderr } = spawnSync(
      "shellcheck",
      ["--norc", "--format=gcc", ...flags, ...paths],
      { encoding: "utf8", maxBuffer: 1 << 26 },
    );
    if (error) throw new Error(`ShellCheck did not run: ${error.message}`);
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
