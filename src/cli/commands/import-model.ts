import { existsSync } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import type { Command } from "commander";
import { refuse } from "../../diagnostics/diagnostic.js";
import { yamlString } from "../../formats/yaml.js";
import { modelCodes } from "../../models/codes.js";
import { parseModelConfig } from "../../models/config.js";
import { fetchModelFiles, readModelFiles } from "../../models/import.js";
import { weightsOf } from "../../models/weights.js";
import { writeProjectFile } from "../../output/write.js";
import { folderDisk, readTextFile } from "../../recipe/disk.js";
import { LIMITS } from "../../recipe/limits.js";
import { Refusal } from "../../recipe/scalars.js";
import { inGib } from "../../models/budget.js";
import { inputPath, recipeName } from "../arguments.js";
import { examples, projectDir } from "../terminal.js";

interface Options {
  name?: string;
  revision: string;
  force?: boolean;
}

const HUB_ID = /^\w[\w.-]*(?:\/\w[\w.-]*)?$/;

export function addImportModel(parent: Command): void {
  parent
    .command("model")
    .description("copy a model's config.json into recipes/models/")
    .argument(
      "<ID_OR_FOLDER>",
      "the model's folder, or its name on the Hugging Face Hub",
    )
    .option(
      "--name <NAME>",
      "the file's name (default: the model's)",
      recipeName,
    )
    .option("--revision <REV>", "a branch, tag or commit on the Hub", "main")
    .option("--force", "replace a different file of that name")
    .addHelpText(
      "after",
      examples(
        "import model Qwen/Qwen3-32B",
        "import model /models/DeepSeek-R1 --name r1",
      ),
    )
    .action(importModel);
}

async function importModel(
  typed: string,
  options: Options,
  command: Command,
): Promise<void> {
  const source = inputPath(command, typed);
  const isLocal =
    existsSync(source) || !HUB_ID.test(typed) || typed.endsWith(".json");
  const file = isLocal
    ? readModelFiles(source)
    : await fetchModelFiles(typed, options.revision);
  const stages = weightsOf(parseModelConfig(file), {
    tp: 1,
    pp: 1,
    dp: 1,
    expertParallel: false,
  });

  const isInFolder = isLocal && basename(file.path) === "config.json";
  const folder = isInFolder ? resolve(dirname(file.path)) : undefined;
  const model = folder
    ? nameOfFolder(folder)
    : isLocal
      ? basename(typed, ".json")
      : typed;
  const name =
    options.name ??
    (basename(model)
      .replaceAll(/[^\w.+-]/g, "-")
      .replace(/^\W+/, "") ||
      "model");
  const [dir, path] = [projectDir(command), `recipes/models/${name}.json`];
  const old =
    existsSync(resolve(dir, path)) &&
    !options.force &&
    readTextFile(folderDisk(dir), path, LIMITS.attachmentBytes);
  if (old && old.text !== file.text) {
    refuse(
      modelCodes["cannot-import-model"],
      path,
      `${path} is already there, and differs`,
      "choose another `--name`, or replace it with `--force`",
    );
  }
  writeProjectFile(dir, path, file.text);

  const keys = Object.entries({
    name: model,
    path: folder,
    config: `../models/${name}.json`,
  });
  const size =
    stages instanceof Refusal
      ? `. Its memory is not known: ${stages.reason}`
      : `, for ${inGib(stages[0]?.parameterBytes ?? 0)} of weights`;
  console.log(`Wrote ${path}${size}. In a job or a seat, write:`);
  console.log(
    `model: { ${keys.flatMap(([key, value]) => (value ? `${key}: ${inFlow(value)}` : [])).join(", ")} }`,
  );
}

/** The Hub's cache keeps a model in `models--ORG--NAME/snapshots/COMMIT`. */
function nameOfFolder(folder: string): string {
  const cached = /\/models--([^/]+)\/snapshots\/[^/]+$/.exec(folder)?.[1];
  return cached?.replace("--", "/") ?? basename(folder);
}

/** Between braces, commas and brackets need quotes too. */
function inFlow(text: string): string {
  return /[,[\]{}]/.test(text) ? JSON.stringify(text) : yamlString(text);
}
