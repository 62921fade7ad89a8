import type { Command } from "commander";
import { badValue } from "../../recipe/scalars.js";
import { visible } from "../../formats/plain.js";
import { inputPath, optionValue, recipeName } from "../arguments.js";
import { examples, projectDir } from "../terminal.js";

interface Options {
  host: string;
  address?: string;
  force?: boolean;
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
    .argument("<FILE...>", "each stack's compose file, with its .env beside it")
    .requiredOption(
      "--host <NAME>",
      "names recipes/hosts/NAME.yaml",
      recipeName,
    )
    .option("--address <ADDRESS>", "for ssh (default: NAME)", address)
    .option("--force", "replace the host file if there is one")
    .addHelpText(
      "after",
      examples("import compose stacks/*/compose.yaml --host gpu1"),
    )
    .action(async (typed: string[], options: Options, command: Command) => {
      const { importCompose } = await import("../../hosts/import/import.js");
      const files = typed.map((path) => inputPath(command, path));
      const lines = importCompose(projectDir(command), files, options);
      console.log(lines.map(visible).join("\n"));
    });
}
