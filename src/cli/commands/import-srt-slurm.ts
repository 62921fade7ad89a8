import type { Command } from "commander";
import { hasErrors } from "../../diagnostics/diagnostic.js";
import type { ImportOptions } from "../../jobs/import/import.js";
import { plural } from "../../formats/plain.js";
import { inputPath, recipeName } from "../arguments.js";
import {
  EXIT,
  examples,
  printDiagnostics,
  projectDir,
  tally,
} from "../terminal.js";

export function addImportSrtSlurm(parent: Command): void {
  parent
    .command("srt-slurm")
    .description("write a job for each of srt-slurm's vLLM recipes")
    .argument("<FILE...>", "recipes for nodes of one size")
    .requiredOption(
      "--cluster <NAME>",
      "names recipes/clusters/NAME.yaml, which is written if absent",
      recipeName,
    )
    .option("--force", "replace jobs of the same names")
    .addHelpText(
      "after",
      examples("import srt-slurm old/gb200/*.yaml --cluster gb200"),
    )
    .action(importFiles);
}

async function importFiles(
  typed: string[],
  options: ImportOptions,
  command: Command,
): Promise<void> {
  const { importSrtSlurm } = await import("../../jobs/import/import.js");
  const sources = [...new Set(typed.map((path) => inputPath(command, path)))];
  const { written, imported, refusals, findings } = importSrtSlurm(
    projectDir(command),
    sources,
    options,
  );
  for (const { path, notes } of written) {
    console.log([`Wrote ${path}`, ...notes].join("\n  "));
  }
  const errors = [...refusals, ...findings.filter((d) => hasErrors([d]))];
  printDiagnostics(errors);
  const verdict =
    findings.length > 0
      ? ` The new jobs have ${tally(findings)}: \`rigsmith validate\` lists them.`
      : "";
  console.log(
    `Imported ${imported} of ${plural(sources.length, "recipe")}.${verdict}`,
  );
  process.exitCode = errors.length > 0 ? EXIT.errors : EXIT.fine;
}
