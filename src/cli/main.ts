#!/usr/bin/env node
import { Command, CommanderError } from "commander";
import manifest from "../../package.json" with { type: "json" };
import { DiagnosticError } from "../diagnostics/diagnostic.js";
import { addGenerate } from "./commands/generate.js";
import { addImportCompose } from "./commands/import-compose.js";
import { addImportVllmHelp } from "./commands/import-vllm-help.js";
import { addKv } from "./commands/kv.js";
import { addObserve } from "./commands/observe.js";
import { addValidate } from "./commands/validate.js";
import { EXIT, examples, printDiagnostics } from "./terminal.js";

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
  // Commander gives the program its options wherever they stand, and this command has a --version too.
  if (!process.argv.includes("vllm-help")) program.version(manifest.version);

  addGenerate(program);

  addValidate(program);

  addObserve(program);

  addKv(program);

  const importer = program
    .command("import")
    .description("write recipes from files that you already have");

  addImportCompose(importer);

  addImportVllmHelp(importer);

  return program;
}

function exitStatusOf(error: unknown): number {
  if (error instanceof CommanderError) {
    return error.exitCode === 0 ? EXIT.fine : EXIT.usage;
  }
  if (error instanceof DiagnosticError) printDiagnostics(error.diagnostics);
  else if (process.env.RIGSMITH_DEBUG) console.error(error);
  else {
    const message = error instanceof Error ? error.message : String(error);
    console.error(`rigsmith: error: ${message}`);
  }
  return EXIT.errors;
}

try {
  await createProgram().parseAsync();
} catch (error) {
  process.exitCode = exitStatusOf(error);
}
