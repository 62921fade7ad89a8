import type { Command } from "commander";
import { badValue } from "../../recipe/scalars.js";
import { visible } from "../../formats/plain.js";
import { inputPath, optionValue, recipeName } from "../arguments.js";
import { EXIT, examples, printDiagnostics, projectDir } from "../terminal.js";

interface Options {
  host: string;
  address?: string;
  force?: boolean;
  running?: boolean;
  local?: boolean;
  sudo?: boolean;
}

const address = optionValue((typed) =>
  /^[^-\s]\S*$/.test(typed)
    ? typed
    : badValue("must be an ssh destination such as `ops@gpu1`"),
);

export function addImportCompose(parent: Command): void {
  parent
    .command("compose")
    .description("write a host file from the compose files of its stacks")
    .argument(
      "[FILE_OR_FOLDER...]",
      "each stack's folder, or its compose files, with its .env",
    )
    .requiredOption(
      "--host <NAME>",
      "names recipes/hosts/NAME.yaml",
      recipeName,
    )
    .option("--address <ADDRESS>", "for ssh (default: NAME)", address)
    .option("--force", "replace the host file if there is one")
    .option(
      "--running",
      "take the stacks from the host's running containers, and measure them",
    )
    .option("--local", "with --running: read this machine, without ssh")
    .option(
      "--sudo",
      "with --running: read as root, through sudo without a password",
    )
    .addHelpText(
      "after",
      examples(
        "import compose stacks/* --host gpu1",
        "import compose --running --host gpu1 --address ops@gpu1",
      ),
    )
    .action(async (typed: string[], options: Options, command: Command) => {
      if (!!options.running === typed.length > 0) {
        command.error(
          "error: give either the stacks' files or folders, or --running",
        );
      }
      if (options.running) {
        const { importRunning } = await import("../../hosts/import/running.js");
        const outcome = importRunning(projectDir(command), options);
        console.log(outcome.lines.map(visible).join("\n"));
        printDiagnostics(outcome.diagnostics);
        process.exitCode = outcome.isFine ? EXIT.fine : EXIT.errors;
        return;
      }
      if (options.local || options.sudo) {
        command.error(
          "error: --local and --sudo have no effect without --running",
        );
      }
      const { importCompose } = await import("../../hosts/import/import.js");
      const files = typed.map((path) => inputPath(command, path));
      const lines = importCompose(projectDir(command), files, options);
      console.log(lines.map(visible).join("\n"));
    });
}
