// A small runner for the vars / steps / verify format.
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import * as z from "zod";
import { stepsOf } from "../../support/playbook.js";
import type { Outcome } from "../../support/processes.js";

/** Runs a command on the host as the user who logs in. */
export type Connection = (argv: string[], input?: string) => Promise<Outcome>;

export interface Run {
  /** The name of the step that halted the run. */
  failed: string | undefined;
  /** The names of the steps that changed something. */
  changed: string[];
  output: string;
}

/** Halts at the first failure, or as if killed after `limit` steps. */
export async function runPlaybook(
  connection: Connection,
  path: string,
  limit = Infinity,
): Promise<Run> {
  const run: Run = { failed: undefined, changed: [], output: "" };
  const holds = async (...argv: string[]) =>
    (await connection(argv)).status === 0;

  for (const step of stepsOf(path).slice(0, limit)) {
    if (step.creates && (await holds("test", "-e", step.creates))) continue;
    if (step.when && !(await holds("sh", "-c", step.when))) continue;
    const sh = (script: string, args: string[] = [], input?: string) =>
      connection(
        [...(step.sudo ? ["sudo", "-n"] : []), "sh", "-c", script, ...args],
        input,
      );

    let outcome: Outcome;
    if (step.upload) {
      const { src, dest, mode, owner = "" } = step.upload;
      const content = readFileSync(join(dirname(path), src), "utf8");
      if ((await sh('cmp -s - "$0"', [dest], content)).status === 0) continue;
      const install =
        'cat >"$0" && chmod "$1" "$0" && { [ -z "$2" ] || chown "$2" "$0"; }';
      outcome = await sh(install, [dest, mode, owner], content);
    } else {
      outcome = await sh(z.string().parse(step.shell));
    }
    run.output += `${step.name}\n${outcome.output}`;
    if (outcome.status !== 0) return { ...run, failed: step.name };
    if (!step.changed_when) run.changed.push(step.name);
  }
  return run;
}
