import { Option, type Command } from "commander";
import { Refusal, badValue, readNumber } from "../../recipe/scalars.js";
import { inputPath, optionValue } from "../arguments.js";
import { examples } from "../terminal.js";
import type { CompareOptions } from "./compare-run.js";
import { pagePath } from "./report.js";

const percent = optionValue((typed) => {
  const value = readNumber(typed.replace(/ ?%$/, ""));
  return value instanceof Refusal || value >= 0
    ? value
    : badValue("must not be negative");
});

export function addCompare(program: Command): void {
  program
    .command("compare")
    .description("compare two sets of runs, point by point")
    .argument("<OLD>", "a run's folder, or one with runs below it")
    .argument("<NEW>", "the same, for the runs to judge")
    .option(
      "--max-regression <PERCENT>",
      "exit 1 if a point or a score is worse by more, beyond its noise, or now fails",
      percent,
    )
    .option(
      "--judge <FIGURES>",
      "the figures that count, with commas (default: tput_per_gpu,median_intvty,median_ttft)",
    )
    .addOption(new Option("--json", "print one object").conflicts("markdown"))
    .option("--markdown", "print tables for a pull request")
    .option("--html <FILE>", "also write a page that works offline", pagePath)
    .addHelpText(
      "after",
      examples(
        "compare logs/baseline logs/tuned",
        "compare logs/baseline logs/tuned --max-regression 5 --markdown",
      ),
    )
    .action(
      async (
        old: string,
        fresh: string,
        options: CompareOptions,
        command: Command,
      ) => {
        const { compare } = await import("./compare-run.js");
        process.exitCode = compare(
          [inputPath(command, old), inputPath(command, fresh)],
          options,
          command,
        );
      },
    );
}
