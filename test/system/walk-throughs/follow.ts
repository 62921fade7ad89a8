// oxlint-disable vitest/no-standalone-expect -- Tests call this.
import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { readPage } from "../../docs/page.js";
import { CLI, writeFiles } from "../../support/project.js";
import type { Machine } from "../rig/machine.js";

export interface Reader {
  machine: Machine;
  /** An empty folder, for the project and the reader's home. */
  dir: string;
  env?: NodeJS.ProcessEnv;
  /** Text of the page, such as a path, and what stands for it here. */
  here?: Record<string, string>;
}

/** What differs from run to run: dates, times, and the ids of containers. */
const steady = (line: string) =>
  line
    .replaceAll(/\d{8}-\d{6}|\d{4}-\d\d-\d\d|\d+:\d\d:\d\d/g, "TIME")
    .replaceAll(/\b[\da-f]{12,}\b/g, "ID")
    .replaceAll(/\s+/g, " ")
    .trim();

/**
 * Does what a page says, in order: writes its recipes, and runs each `$` line of its console blocks.
 * The lines shown below a command must be what it prints, with `...` for lines or words that are left out.
 * It must succeed, unless they show an error. Gives the project's folder.
 */
export async function follow(page: string, reader: Reader): Promise<string> {
  const { machine, dir, env } = reader;
  const here = Object.entries({ "/home/me": dir, ...reader.here });
  const localised = (text: string) =>
    here.reduce((done, [from, to]) => done.replaceAll(from, to), text);
  const cwd = join(dir, "bench");
  mkdirSync(join(cwd, "node_modules/.bin"), { recursive: true });
  symlinkSync(CLI, join(cwd, "node_modules/.bin/rigsmith"));

  for (const { language, file, body } of readPage(page).blocks) {
    if (file) writeFiles(cwd, { [file]: localised(body) });
    if (language !== "console") continue;
    for (const step of localised(body).split(/^\$ /m).slice(1)) {
      const [command = "", ...shown] = step.trimEnd().split("\n");
      const { status, output } = await machine.run(
        ["bash", "-c", `exec 2>&1; ${command}`],
        {
          cwd,
          env: { HOME: dir, npm_config_update_notifier: "false", ...env },
        },
      );
      const context = `$ ${command}\n${output}`;
      const printed = output.split("\n").map(steady).filter(Boolean);
      expect
        .soft(printed.map((line) => `${line}\n`).join(""), context)
        .toMatch(patternOf(shown));
      expect(status, context).toBe(/ error\[|has drifted/.test(step) ? 1 : 0);
    }
  }
  return cwd;
}

const literal = (text: string) => text.replaceAll(/[^\w ]/g, "\\$&");

function patternOf(shown: string[]): RegExp {
  const lines = shown
    .filter(Boolean)
    .map((line) =>
      line === "..."
        ? "(?:.*\\n)*?"
        : `${steady(line).split("...").map(literal).join(".*")}\\n`,
    );
  return new RegExp(`^${lines.join("")}$`);
}
