import type { Command } from "commander";
import { loadFrom } from "../../project/load.js";
import { planProject } from "../../project/plan.js";
import { folderDisk } from "../../recipe/disk.js";
import { examples, projectDir } from "../terminal.js";
import {
  printVerdict,
  statusOf,
  withVerdictOptions,
  type VerdictOptions,
} from "../verdict.js";

export function addValidate(program: Command): void {
  withVerdictOptions(program.command("validate"))
    .description("report the recipes' errors and warnings, and write nothing")
    .addHelpText(
      "after",
      examples("validate", "validate --strict --format github"),
    )
    .action((options: VerdictOptions, command: Command) => {
      const dir = projectDir(command);
      const { diagnostics } = planProject(loadFrom(folderDisk(dir)));
      printVerdict(dir, diagnostics, options);
      process.exitCode = statusOf(diagnostics, options);
    });
}
