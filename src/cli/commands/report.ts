import { InvalidArgumentError, Option, type Command } from "commander";
import { inputPath } from "../arguments.js";
import { examples } from "../terminal.js";
import type { ReportOptions } from "./report-run.js";

export function addReport(program: Command): void {
  program
    .command("report")
    .description("turn benchmark results into a table and a page with plots")
    .argument("<DIR...>", "folders to search for results, at any depth")
    .addOption(
      new Option("--json", "print an array, a row per point").conflicts("csv"),
    )
    .option("--csv", "print the same rows for a spreadsheet")
    .option("--html <FILE>", "also write a page that works offline", pagePath)
    .addHelpText(
      "after",
      examples(
        "report /shared/benchmark-logs",
        "report logs/baseline logs/tuned --html report.html",
        "report logs --csv > results.csv",
      ),
    )
    .action(
      async (dirs: string[], options: ReportOptions, command: Command) => {
        const { report } = await import("./report-run.js");
        report(
          dirs.map((dir) => inputPath(command, dir)),
          options,
        );
      },
    );
}

// `--html *.json` would otherwise replace the first result with the page.
export function pagePath(typed: string): string {
  if (!/\.json$/i.test(typed)) return typed;
  throw new InvalidArgumentError("It names the page, such as report.html.");
}
