import type { Command } from "commander";
import { readInteger } from "../../recipe/fields.js";
import { inputPath, optionValue } from "../arguments.js";
import { examples, projectDir } from "../terminal.js";
import type { SubmitOptions } from "./submit-run.js";

export function addSubmit(program: Command): void {
  program
    .command("submit")
    .description("submit jobs to Slurm, and print their names and ids")
    .usage("[options] [NAME...] [-- SBATCH_ARGUMENT...]")
    .argument("[NAME...]", "only these jobs, or the points of these matrices")
    .option("--dry-run", "submit nothing; list the jobs and their GPU-hours")
    .option(
      "--max-running <N>",
      "let at most N of them run at once",
      optionValue((typed) => readInteger(typed, { min: 1 })),
    )
    .option(
      "--resume <RUN...>",
      "run only what these runs' folders did not pass",
    )
    .addHelpText(
      "after",
      examples(
        "submit --dry-run",
        "submit sweep --max-running 4 -- --qos=high",
        "submit --resume logs/mid/20260105-093000-1",
      ),
    )
    .action(
      async (words: string[], options: SubmitOptions, command: Command) => {
        // Commander gives the names and all after `--` as one list.
        const dashes = process.argv.indexOf("--");
        const count =
          words.length - (dashes < 0 ? 0 : process.argv.length - dashes - 1);
        const resume = options.resume?.map((run) => inputPath(command, run));
        const { submit } = await import("./submit-run.js");
        process.exitCode = submit(
          projectDir(command),
          words.slice(0, count),
          words.slice(count),
          { ...options, resume },
        );
      },
    );
}
