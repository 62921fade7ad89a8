import { Option, type Command } from "commander";
import type { ObserveOptions } from "../../hosts/observe/observe.js";
import { readGpuMemory } from "../../models/gpu-field.js";
import { readDuration } from "../../recipe/scalars.js";
import { visible } from "../../formats/plain.js";
import { optionValue } from "../arguments.js";
import { EXIT, examples, printDiagnostics, projectDir } from "../terminal.js";

type Options = ObserveOptions & { check?: boolean };

export function addObserve(program: Command): void {
  program
    .command("observe")
    .description("read a live host into recipes/observed/HOST.yaml")
    .argument("<HOST>", "the name of a file in recipes/hosts/")
    .option("--local", "read this machine, without ssh")
    .option("--sudo", "read as root, through sudo without a password")
    .option("--adopt", "also write the host file's missing figures into it")
    .addOption(
      new Option(
        "--margin <SIZE>",
        "what --adopt adds to a measured figure (default: the growth to expect under traffic)",
      ).argParser(optionValue(readGpuMemory)),
    )
    .option("--allow-stopped", "record a seat that is not running as it is")
    .addOption(
      new Option(
        "--check",
        "write nothing; say how the host differs from its file, and exit 1 if it does",
      ).conflicts(["adopt", "allowStopped"]),
    )
    .addOption(
      new Option("--timeout <DURATION>", "how long the host may take to answer")
        .argParser(optionValue(readDuration))
        .default(60, "1m"),
    )
    .addHelpText(
      "after",
      examples("observe gpu1 --adopt", "observe gpu1 --check --local"),
    )
    .action(async (name: string, options: Options, command: Command) => {
      if (options.margin !== undefined && !options.adopt) {
        command.error("error: --margin has no effect without --adopt");
      }
      const { checkHost, observeHost } =
        await import("../../hosts/observe/observe.js");
      const { seatJobsOf: jobsOf } = await import("../../project/load.js");
      const run = options.check ? checkHost : observeHost;
      const outcome = run(projectDir(command), name, { ...options, jobsOf });
      console.log(outcome.lines.map(visible).join("\n"));
      printDiagnostics(outcome.diagnostics);
      process.exitCode = outcome.isFine ? EXIT.fine : EXIT.errors;
    });
}
