import { existsSync } from "node:fs";
import { resolve } from "node:path";
import type { Command } from "commander";
import { DiagnosticError, type Diagnostic } from "../diagnostics/diagnostic.js";
import { formatText } from "../diagnostics/format.js";
import { plural } from "../formats/plain.js";

export const EXIT = { fine: 0, errors: 1, usage: 2 } as const;

/** The folder that `-C` names, or the project of whose `recipes/` or `out/` it is a part. */
export function projectDir(command: Command): string {
  const dir = resolve(
    command.optsWithGlobals<{ directory: string }>().directory,
  );
  const [, above] = /^(.*)\/(?:recipes|out)(?:\/|$)/.exec(dir) ?? [];
  const isProject = (folder: string): boolean =>
    ["clusters", "hosts"].some((kind) =>
      existsSync(`${folder}/recipes/${kind}`),
    );
  return above && isProject(above) && !existsSync(`${dir}/recipes`)
    ? above
    : dir;
}

/** Help text that shows a command in use. */
export function examples(...lines: string[]): string {
  return `\nExamples:\n${lines.map((line) => `  $ rigsmith ${line}`).join("\n")}`;
}

export function printDiagnostics(diagnostics: readonly Diagnostic[]): void {
  if (diagnostics.length === 0) return;
  const { NO_COLOR, FORCE_COLOR, TERM } = process.env;
  const wanted = FORCE_COLOR
    ? FORCE_COLOR !== "0"
    : process.stderr.isTTY && TERM !== "dumb";
  process.stderr.write(formatText(diagnostics, wanted && !NO_COLOR));
}

/** `2 errors, 1 warning`. */
export function tally(diagnostics: readonly Diagnostic[]): string {
  const errors = diagnostics.filter((d) => d.severity === "error").length;
  const warnings = diagnostics.length - errors;
  return `${plural(errors, "error")}, ${plural(warnings, "warning")}`;
}

/** Says why a command stopped. Only `RIGSMITH_DEBUG=1` shows a stack trace. */
export function reportFailure(error: unknown): void {
  if (error instanceof DiagnosticError) printDiagnostics(error.diagnostics);
  else if (process.env.RIGSMITH_DEBUG) console.error(error);
  else {
    const message = error instanceof Error ? error.message : String(error);
    console.error(`rigsmith: error: ${message}`);
  }
}
