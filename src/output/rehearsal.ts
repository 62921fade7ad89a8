// A rehearsal's folder lies outside out/, and so has no manifest: its plan.json marks it as rigsmith's.
import { existsSync, mkdirSync, readFileSync, readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { refuse } from "../diagnostics/diagnostic.js";
import { outputCodes } from "./codes.js";
import type { FileMap } from "./files.js";
import { replaceFile } from "./write.js";

/** `shown` is the folder as the user would type it. Other files in it, such as Slurm's logs, stay. */
export function writeRehearsal(
  folder: string,
  shown: string,
  files: FileMap,
): void {
  let isForeign = false;
  try {
    mkdirSync(folder, { recursive: true });
    const plan = join(folder, "plan.json");
    isForeign = existsSync(plan)
      ? !/^ {2}"rehearsal": \{/m.test(readFileSync(plan, "utf8"))
      : readdirSync(folder).length > 0;
    // The mark comes first, so that a run that was cut short can be repeated.
    for (const name of isForeign
      ? []
      : new Set(["plan.json", ...files.keys()])) {
      const file = files.get(name);
      if (!file) continue;
      const path = join(folder, name);
      mkdirSync(dirname(path), { recursive: true });
      replaceFile(path, file.text, file.mode);
    }
  } catch (error) {
    const message = `cannot write ${shown}: ${(error as Error).message}`;
    refuse(
      outputCodes["cannot-write"],
      shown,
      message,
      "name another folder with `--output`",
    );
  }
  if (!isForeign) return;
  const message = `${shown} holds files that are not a rehearsal's`;
  refuse(
    outputCodes["foreign-file"],
    shown,
    message,
    "name an empty folder with `--output`",
  );
}
