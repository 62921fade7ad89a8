import { existsSync } from "node:fs";
import { join } from "node:path";
import { hasErrors, type Diagnostic } from "../../diagnostics/diagnostic.js";
import { gitSnapshot } from "../../diff/git.js";
import {
  folderSnapshot,
  namedSnapshot,
  renderedSnapshot,
  type Snapshot,
} from "../../diff/snapshot.js";
import { staleSummary, summarize } from "../../diff/summary.js";
import { loadFrom } from "../../project/load.js";
import { planProject } from "../../project/plan.js";
import { renderProject } from "../../project/render.js";
import { folderDisk } from "../../recipe/disk.js";
import { EXIT, printDiagnostics } from "../terminal.js";

export function diffFolders(before: string, after: string): number {
  const { markdown, faults } = summarize([
    namedSnapshot(before),
    namedSnapshot(after),
  ]);
  return finish(markdown, faults);
}

export function diffBase(dir: string, ref: string): number {
  const base = gitSnapshot(dir, ref);
  const present = folderSnapshot(join(dir, "out"), "out");
  const { markdown, faults } = summarize([base, present]);
  // A broken plan in history must not fail the pull request that fixes it.
  const judged = faults.map((fault): Diagnostic =>
    fault.file.startsWith(base.origin)
      ? { ...fault, severity: "warning" }
      : fault,
  );
  return finish(markdown + ungenerated(dir, present), judged);
}

function ungenerated(dir: string, present: Snapshot): string {
  if (!existsSync(join(dir, "recipes"))) return "";
  const plan = planProject(loadFrom(folderDisk(dir)));
  return hasErrors(plan.diagnostics)
    ? "\nThe recipes have errors, so `out/` may be stale. Run `rigsmith validate`.\n"
    : staleSummary([present, renderedSnapshot(renderProject(plan))]);
}

function finish(markdown: string, faults: readonly Diagnostic[]): number {
  printDiagnostics(faults);
  process.stdout.write(markdown);
  return hasErrors(faults) ? EXIT.errors : EXIT.fine;
}
