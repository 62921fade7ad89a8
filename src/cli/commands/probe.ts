import { InvalidArgumentError, Option, type Command } from "commander";
import { examples, projectDir } from "../terminal.js";
import { withVerdictOptions, type VerdictOptions } from "../verdict.js";

export interface ProbeOptions extends VerdictOptions {
  python?: string[];
  json?: boolean;
}

export function addProbe(program: Command): void {
  withVerdictOptions(program.command("probe"))
    .description(
      "validate, and ask each engine's own code whether it takes its command, with no GPU or weights",
    )
    .argument("[NAME...]", "jobs and hosts (default: all)")
    .option(
      "--python <COMMAND>",
      "starts the engine's Python; a second one shows what that build changes (default: the container's, else python3)",
      (command: string, earlier: string[] | undefined) => {
        if (!command.trim()) throw new InvalidArgumentError("It is empty.");
        return [...(earlier ?? []), command.trim()];
      },
    )
    .addOption(
      new Option(
        "--json",
        "print each command's verdict and resolved settings, with the diagnostics",
      ).conflicts("format"),
    )
    .addHelpText(
      "after",
      examples(
        "probe",
        'probe my-job --python "ssh login apptainer exec sglang.sif python3"',
        "probe --python old/bin/python --python new/bin/python",
      ),
    )
    .action(
      async (names: string[], options: ProbeOptions, command: Command) => {
        const { runProbe } = await import("./probe-run.js");
        process.exitCode = await runProbe(projectDir(command), names, options);
      },
    );
}
