import type { Command } from "commander";
import { readInteger } from "../../recipe/fields.js";
import { optionValue, positiveValue } from "../arguments.js";
import { examples, projectDir } from "../terminal.js";
import type { Options } from "./candidates-run.js";

export function addCandidates(program: Command): void {
  program
    .command("candidates")
    .description("write a matrix of the layouts that are worth measuring")
    .argument("<JOB>", "a job with `model.config` and a workload with `slo`")
    .option(
      "--max-gpus <N>",
      "the most GPUs that one layout uses (default: two nodes, or what the model needs)",
      optionValue((typed) => readInteger(typed, { min: 1, max: 4096 })),
    )
    .option(
      "--budget <GPU_HOURS>",
      "the most that measuring them all may take",
      positiveValue,
    )
    .option("--force", "replace a matrix that was edited")
    .addHelpText(
      "after",
      examples("candidates chat", "candidates chat --max-gpus 32 --budget 100"),
    )
    .action(async (job: string, options: Options, command: Command) => {
      const { candidates } = await import("./candidates-run.js");
      candidates(projectDir(command), job, options);
    });
}
