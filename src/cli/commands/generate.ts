import { join } from "node:path";
import type { Command } from "commander";
import { hasErrors } from "../../diagnostics/diagnostic.js";
import { DiagnosticLog } from "../../diagnostics/log.js";
import { compareOut } from "../../output/compare.js";
import { describeChange } from "../../output/patch.js";
import { writeChanges } from "../../output/write.js";
import { loadFrom } from "../../project/load.js";
import { planProject } from "../../project/plan.js";
import { renderProject } from "../../project/render.js";
import { folderDisk } from "../../recipe/disk.js";
import { EXIT, printDiagnostics, projectDir, tally } from "../terminal.js";

export function addGenerate(program: Command): void {
  program
    .command("generate")
    .description("write out/ from recipes/")
    .option("--check", "write nothing; show what is stale, and exit 1 if any")
    .action((options: { check?: boolean }, command: Command) => {
      process.exitCode = generate(projectDir(command), options.check ?? false);
    });
}

function generate(dir: string, check: boolean): number {
  const plan = planProject(loadFrom(folderDisk(dir), new DiagnosticLog()));
  printDiagnostics(plan.diagnostics);
  if (hasErrors(plan.diagnostics)) {
    console.error(`${tally(plan.diagnostics)}; out/ was left as it was.`);
    return EXIT.errors;
  }
  const changes = compareOut(join(dir, "out"), renderProject(plan));
  if (!check) writeChanges(join(dir, "out"), changes);
  else process.stdout.write(changes.map(describeChange).join(""));
  return check && changes.length > 0 ? EXIT.errors : EXIT.fine;
}
