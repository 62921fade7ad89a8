#!/usr/bin/env node
import { Command, CommanderError } from "commander";
import manifest from "../../package.json" with { type: "json" };
import { DiagnosticError } from "../diagnostics/diagnostic.js";
import { addGenerate } from "./commands/generate.js";
import { addKv } from "./commands/kv.js";
import { addValidate } from "./commands/validate.js";
import { EXIT, examples, printDiagnostics } from "./terminal.js";

function createProgram(): Command {
  const program = new Command("rigsmith")
    .description(manifest.description)
    .version(manifest.version)
    .option(
      "-C, --directory <DIR>",
      "the folder that holds recipes/ and out/",
      ".",
    )
    .addHelpText("after", examples("init", "generate", "generate --help"))
    .showHelpAfterError("(add --help for usage)")
    .exitOverride();

  addGenerate(program);

  addValidate(program);

  addKv(program);

  program
    .command("import")
    .description("write recipes from files that you already have");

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
