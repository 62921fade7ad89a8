import { Option, type Command } from "commander";
import {
  countValue,
  inputPath,
  positiveValue,
  recipeName,
} from "../arguments.js";
import { examples, projectDir } from "../terminal.js";
import type { ChooseOptions } from "./choose-run.js";
import { pagePath } from "./report.js";

export function addChoose(program: Command): void {
  program
    .command("choose")
    .description(
      "rank what was measured by the cost of serving a demand within its target",
    )
    .argument("<DIR...>", "folders to search for runs, at any depth")
    .addOption(
      new Option("--rate <R>", "the demand, in requests a second")
        .argParser(positiveValue)
        .conflicts("users"),
    )
    .option("--users <N>", "the demand, in requests at once", countValue)
    .option(
      "--gpu-hour-price <P>",
      "the price of a GPU for an hour (default: the cluster's)",
      positiveValue,
    )
    .option("--workload <NAME>", "only this one of `benchmarks`")
    .option("--json", "print an array, cheapest first")
    .option("--html <FILE>", "also write a page that works offline", pagePath)
    .option(
      "--write <NAME>",
      "write recipes/jobs/NAME.yaml, which serves the winner",
      recipeName,
    )
    .option("--cluster <C>", "where that job runs", recipeName)
    .addHelpText(
      "after",
      examples(
        "choose /shared/benchmark-logs --rate 40",
        "choose logs --users 500 --gpu-hour-price 3.5 --json",
        "choose logs --rate 40 --write chat --cluster production",
      ),
    )
    .action(
      async (dirs: string[], options: ChooseOptions, command: Command) => {
        if (options.rate === undefined && options.users === undefined)
          command.error("error: give the demand, as --rate or --users");
        if ((options.write === undefined) !== (options.cluster === undefined))
          command.error("error: --write and --cluster go together");
        const { choose } = await import("./choose-run.js");
        choose(
          projectDir(command),
          dirs.map((dir) => inputPath(command, dir)),
          options,
        );
      },
    );
}
