import type { Command } from "commander";
import { writeProjectFile } from "../../output/write.js";
import { folderDisk, readTextFile } from "../../recipe/disk.js";
import { LIMITS } from "../../recipe/limits.js";
import { badValue } from "../../recipe/scalars.js";
import { VERSION } from "../../engines/version.js";
import type { HelpSource } from "../../engines/flags/import-help.js";
import { inputPath, optionValue } from "../arguments.js";
import { examples, projectDir } from "../terminal.js";

const version = optionValue((typed) =>
  VERSION.pattern.test(typed) ? typed : badValue(`must be ${VERSION.form}`),
);

const ENGINES = [
  ["vllm", "vLLM", "vllm serve --help=all", "0.37.0rc1"],
  ["sglang", "SGLang", "python3 -m sglang.launch_server --help", "0.5.20"],
] as const;

/** `import vllm-help` and `import sglang-help`. */
export function addImportHelp(parent: Command): void {
  for (const [engine, title, prints, example] of ENGINES) {
    parent
      .command(`${engine}-help`)
      .description(`add the flags of your own ${title} build`)
      .argument("<FILE>", `the saved output of \`${prints}\``)
      .requiredOption(
        "--version <V>",
        "the `engine-version` that recipes name it by",
        version,
      )
      .addHelpText(
        "after",
        examples(`import ${engine}-help help.txt --version ${example}`),
      )
      .action(
        async (
          typed: string,
          options: { version: string },
          command: Command,
        ) => {
          const { importHelp } =
            await import("../../engines/flags/import-help.js");
          const help = readTextFile(
            folderDisk("."),
            inputPath(command, typed),
            LIMITS.attachmentBytes,
          );
          const { path, text, summary } = importHelp(help, options.version, {
            engine,
            command: prints,
            shipped: await shippedOf(engine),
          });
          writeProjectFile(projectDir(command), path, text);
          console.log(`Wrote ${path}: ${summary}.`);
        },
      );
  }
}

async function shippedOf(engine: string): Promise<HelpSource["shipped"]> {
  if (engine === "vllm")
    return (await import("../../engines/vllm/catalogues.js")).shippedCatalogue;
  const { shippedReleases } =
    await import("../../engines/sglang/catalogues.js");
  return (wanted) => shippedReleases.for(wanted);
}
