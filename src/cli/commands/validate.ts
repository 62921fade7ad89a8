import { join, relative } from "node:path";
import { Option, type Command } from "commander";
import { hasErrors } from "../../diagnostics/diagnostic.js";
import { formatGithub, formatJson } from "../../diagnostics/format.js";
import { loadFrom } from "../../project/load.js";
import { planProject } from "../../project/plan.js";
import { folderDisk } from "../../recipe/disk.js";
import {
  EXIT,
  examples,
  printDiagnostics,
  projectDir,
  tally,
} from "../terminal.js";

const FORMATS = ["text", "json", "github"] as const;

interface Options {
  format: (typeof FORMATS)[number];
  strict?: boolean;
}

export function addValidate(program: Command): void {
  program
    .command("validate")
    .description("report the recipes' errors and warnings, and write nothing")
    .addOption(
      new Option("--format <FORMAT>", "json and github go to standard output")
        .choices(FORMATS)
        .default("text"),
    )
    .option("--strict", "exit 1 on a warning too")
    .addHelpText(
      "after",
      examples("validate", "validate --strict --format github"),
    )
    .action((options: Options, command: Command) => {
      process.exitCode = validate(projectDir(command), options);
    });
}

function validate(dir: string, { format, strict }: Options): number {
  const { diagnostics } = planProject(loadFrom(folderDisk(dir)));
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
    console.log(`${tally(diagnostics)}.`);
  }
  const fails = strict ? diagnostics.length > 0 : hasErrors(diagnostics);
  return fails ? EXIT.errors : EXIT.fine;
}
