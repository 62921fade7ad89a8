// How `validate` and `probe` print their diagnostics, and end.
import { join, relative } from "node:path";
import { Option, type Command } from "commander";
import { hasErrors, type Diagnostic } from "../diagnostics/diagnostic.js";
import { formatGithub, formatJson } from "../diagnostics/format.js";
import { EXIT, printDiagnostics, tally } from "./terminal.js";

const FORMATS = ["text", "json", "github"] as const;

export interface VerdictOptions {
  format: (typeof FORMATS)[number];
  strict?: boolean;
}

export function withVerdictOptions(command: Command): Command {
  return command
    .addOption(
      new Option("--format <FORMAT>", "json and github go to standard output")
        .choices(FORMATS)
        .default("text"),
    )
    .option("--strict", "exit 1 on a warning too");
}

/** `summary` stands before the count, in the text format. */
export function printVerdict(
  dir: string,
  diagnostics: readonly Diagnostic[],
  { format }: VerdictOptions,
  summary = "",
): void {
  if (format === "json") process.stdout.write(formatJson(diagnostics));
  else if (format === "github") {
    // Annotations name files from the repository's root, where the workflow runs.
    const fromHere = diagnostics.map((diagnostic) => ({
      ...diagnostic,
      file: relative(".", join(dir, diagnostic.file)),
    }));
    process.stdout.write(formatGithub(fromHere));
  } else {
    printDiagnostics(diagnostics);
    console.log(`${summary}${tally(diagnostics)}.`);
  }
}

export function statusOf(
  diagnostics: readonly Diagnostic[],
  { strict }: VerdictOptions,
): number {
  const fails = strict ? diagnostics.length > 0 : hasErrors(diagnostics);
  return fails ? EXIT.errors : EXIT.fine;
}
