import type { Command } from "commander";
import { writeProjectFile } from "../../output/write.js";
import { folderDisk, readTextFile } from "../../recipe/disk.js";
import { LIMITS } from "../../recipe/limits.js";
import { badValue } from "../../recipe/scalars.js";
import { VERSION } from "../../engines/version.js";
import { inputPath, optionValue } from "../arguments.js";
import { examples, projectDir } from "../terminal.js";

const version = optionValue((typed) =>
  VERSION.pattern.test(typed) ? typed : badValue(`must be ${VERSION.form}`),
);

export function addImportVllmHelp(parent: Command): void {
  parent
    .command("vllm-help")
    .description("add the flags of your own vLLM build")
    .argument("<FILE>", "the saved output of `vllm serve --help=all`")
    .requiredOption(
      "--version <V>",
      "the `vllm-version` that recipes name it by",
      version,
    )
    .addHelpText(
      "after",
      examples("import vllm-help help.txt --version 0.36.0rc1"),
    )
    .action(
      async (typed: string, options: { version: string }, command: Command) => {
        const { importHelp } =
          await import("../../engines/vllm/flags/import-help.js");
        const source = inputPath(command, typed);
        const help = readTextFile(
          folderDisk("."),
          source,
          LIMITS.attachmentBytes,
        );
        const { path, text, summary } = importHelp(help, options.version);
        writeProjectFile(projectDir(command), path, text);
        console.log(`Wrote ${path}: ${summary}.`);
      },
    );
}
