import { join, relative, resolve } from "node:path";
import type { Command } from "commander";
import { bashWord } from "../../formats/bash.js";
import { readInteger } from "../../recipe/fields.js";
import { folderDisk } from "../../recipe/disk.js";
import { optionValue } from "../arguments.js";
import { examples, printDiagnostics, projectDir } from "../terminal.js";

interface Options {
  gpus?: number;
  layers?: number;
  output?: string;
}

const wholeNumber = optionValue((typed) => readInteger(typed, { min: 1 }));

export function addRehearse(program: Command): void {
  program
    .command("rehearse")
    .description("write a one-node version of a job, with dummy weights")
    .argument("<JOB>", "a job, or one point of a matrix")
    .option("--gpus <N>", "use this many GPUs (default: a node's)", wholeNumber)
    .option(
      "--layers <N>",
      "keep this many layers (default: one of each kind)",
      wholeNumber,
    )
    .option("-o, --output <DIR>", "where to write it (default: rehearsals/JOB)")
    .addHelpText(
      "after",
      examples("rehearse mid-curve", "rehearse mid-curve --gpus 2"),
    )
    .action(async (name: string, options: Options, command: Command) => {
      const dir = projectDir(command);
      const { output } = options;
      if (output && `${resolve(output)}/`.startsWith(join(dir, "out/"))) {
        command.error(
          "error: out/ is for the reviewed jobs, so name a folder outside it",
        );
      }
      const { renderRehearsal } = await import("../../project/rehearse.js");
      const { writeRehearsal } = await import("../../output/rehearsal.js");
      const { job, files, changes, warnings } = renderRehearsal(
        folderDisk(dir),
        name,
        options,
      );
      printDiagnostics(warnings);
      const folder = resolve(output ?? join(dir, "rehearsals", job));
      const shown = output ?? relative(".", folder);
      writeRehearsal(folder, shown || ".", files);

      const start = (script: string): string =>
        bashWord(`${shown || "."}/${script}`);
      console.log(
        [
          `Wrote a rehearsal of ${job} to ${shown || "."}. It has the job's image, flags, environment and router, and:`,
          ...changes.map(
            ({ what, hides }) => `- ${what}\n  It cannot show ${hides}.`,
          ),
          `Start it with ${start("submit.sh")}${files.has("run.sh") ? `, or on this machine with ${start("run.sh")}` : ""}. Its figures never enter a report.`,
        ].join("\n"),
      );
    });
}
