import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { refuse } from "../../diagnostics/diagnostic.js";
import { plural, visible } from "../../formats/plain.js";
import { sum } from "../../formats/stored/lists.js";
import {
  findCandidates,
  hoursText,
  isUnedited,
  type CandidateOptions,
} from "../../project/candidates/index.js";
import { loadFrom } from "../../project/load.js";
import { recipeCodes } from "../../recipe/codes.js";
import { folderDisk } from "../../recipe/disk.js";
import { writeRecipe } from "../../recipe/write.js";
import { textColumn } from "../../runs/table.js";
import { tablesText, wrapped } from "../../runs/terminal.js";
import { printDiagnostics } from "../terminal.js";

export interface Options extends CandidateOptions {
  force?: boolean;
}

export function candidates(dir: string, job: string, options: Options): void {
  const { name, path, text, chosen, leftOut, isOnlyBase, warnings } =
    findCandidates(folderDisk(dir), job, options);
  const file = join(dir, path);
  const before = existsSync(file) ? readFileSync(file, "utf8") : "";
  const mayReplace = options.force ?? isUnedited(before);
  const heir =
    mayReplace && !options.force && before !== text && heirOf(dir, path);
  if (heir)
    refuse(
      recipeCodes["duplicate-name"],
      path,
      `${heir} extends ${path}, so it is kept`,
      "copy the job under another name and ask for its candidates, or add `--force` to replace it",
    );
  if (!writeRecipe(dir, path, text, mayReplace))
    refuse(
      recipeCodes["duplicate-name"],
      path,
      `${path} was edited, or written by hand, so it is kept`,
      "rename it, or add `--force` to replace it",
    );
  printDiagnostics(warnings);
  const total = sum(chosen.map(({ gpuHours = NaN }) => gpuHours));
  const basis = options.budget ? "at most" : "about";
  const table = {
    title: `Wrote ${path}, with ${plural(chosen.length, "layout")}, the likeliest first`,
    columns: [
      textColumn("layout"),
      { name: "GPUs used" },
      { name: "GPUs held" },
      { name: `takes ${basis}` },
    ],
    rows: chosen.map(({ layout, heldGpus, gpuHours }) => ({
      cells: [
        layout.label,
        `${layout.gpus}`,
        `${heldGpus}`,
        gpuHours ? hoursText(gpuHours) : "-",
      ],
    })),
    note: total
      ? `Together they take ${basis} ${hoursText(total)}.`
      : undefined,
  };
  console.log(
    [
      tablesText([table]),
      "Left out:",
      ...leftOut.flatMap((line) => wrapped(visible(line), "  ")),
      "",
      ...(isOnlyBase
        ? ["The job has no layout of its own, so only these are generated."]
        : []),
      `Review it, then run \`rigsmith generate\` and \`rigsmith submit ${name}\`.`,
    ].join("\n"),
  );
}

/** The file of a job that extends this one, such as a recipe that serves one of its layouts. */
function heirOf(dir: string, path: string): string | undefined {
  return loadFrom(folderDisk(dir)).jobs.find(
    ({ recipe: { file, layers } }) =>
      file.path !== path &&
      layers.some(({ place }) => place.file.path === path),
  )?.recipe.file.path;
}
