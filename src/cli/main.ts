import { Command, CommanderError } from "commander";
import manifest from "../../package.json" with { type: "json" };
import { addCandidates } from "./commands/candidates.js";
import { addChoose } from "./commands/choose.js";
import { addCompare } from "./commands/compare.js";
import { addDiff } from "./commands/diff.js";
import { addFit } from "./commands/fit.js";
import { addExplain } from "./commands/explain.js";
import { addGenerate } from "./commands/generate.js";
import { addImportCompose } from "./commands/import-compose.js";
import { addImportModel } from "./commands/import-model.js";
import { addImportSrtSlurm } from "./commands/import-srt-slurm.js";
import { addImportHelp } from "./commands/import-help.js";
import { addInit } from "./commands/init.js";
import { addKv } from "./commands/kv.js";
import { addObserve } from "./commands/observe.js";
import { addProbe } from "./commands/probe.js";
import { addRehearse } from "./commands/rehearse.js";
import { addReport } from "./commands/report.js";
import { addSchema } from "./commands/schema.js";
import { addStatus } from "./commands/status.js";
import { addSubmit } from "./commands/submit.js";
import { addValidate } from "./commands/validate.js";
import { EXIT, examples, reportFailure } from "./terminal.js";

const GROUPS = {
  "Write recipes:": [addInit, addSchema],
  "Check and generate:": [
    addGenerate,
    addValidate,
    addProbe,
    addExplain,
    addDiff,
  ],
  "Size a deployment:": [addFit, addKv, addCandidates, addChoose],
  "Run jobs:": [addRehearse, addSubmit, addStatus],
  "Read results and hosts:": [addReport, addCompare, addObserve],
};

function createProgram(): Command {
  const program = new Command("rigsmith")
    .description(manifest.description)
    .option(
      "-C, --directory <DIR>",
      "the folder that holds recipes/ and out/",
      ".",
    )
    .addHelpText("after", examples("init", "generate", "generate --help"))
    .showHelpAfterError("(add --help for usage)")
    .exitOverride();
  // Commander gives the program its options wherever they stand, and these commands have a --version too.
  if (!process.argv.some((word) => /^(?:vllm|sglang)-help$/.test(word)))
    program.version(manifest.version);

  for (const [heading, commands] of Object.entries(GROUPS)) {
    program.commandsGroup(heading);
    for (const add of commands) add(program);
  }
  program.commandsGroup("More:").helpCommand(true);

  const importer = program
    .command("import")
    .helpGroup("Write recipes:")
    .description("write recipes from files that you already have")
    .addHelpText(
      "after",
      examples("import srt-slurm --help", "import compose --help"),
    );
  addImportSrtSlurm(importer);
  addImportCompose(importer);
  addImportModel(importer);
  addImportHelp(importer);

  return program;
}

function exitStatusOf(error: unknown): number {
  if (error instanceof CommanderError) {
    return error.exitCode === 0 ? EXIT.fine : EXIT.usage;
  }
  reportFailure(error);
  return EXIT.errors;
}

// A reader that has seen enough, such as `head`, is no error.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") process.exitCode = exitStatusOf(error);
});

createProgram()
  .parseAsync()
  .catch((error: unknown) => {
    process.exitCode = exitStatusOf(error);
  });
