// From folders to runs: the one way in for `report`, `status` and `compare`.
import { join, relative } from "node:path";
import { diagnose, type Diagnostic } from "../diagnostics/diagnostic.js";
import { reportCodes } from "./codes.js";
import { findFiles, type Depth } from "./find.js";
import { withSignsOfLife } from "./local.js";
import { gatherRuns, type Run } from "./runs.js";
import { withSlurmsWord } from "./slurm.js";

export interface Read {
  readonly runs: readonly Run[];
  readonly warnings: readonly Diagnostic[];
}

export function readRuns(paths: readonly string[], depth: Depth): Read {
  const { folders, skipped } = findFiles(paths, depth);
  const { runs, warnings } = withSlurmsWord(
    gatherRuns(folders).map(withSignsOfLife),
  );
  // `status` shows no figures, and says how a rehearsal ended.
  const leftOut = runs.filter(
    ({ plan }) => depth === "results" && plan.rehearsal,
  );
  return {
    runs: runs.filter((run) => !leftOut.includes(run)),
    warnings: [...skipped, ...warnings, ...leftOut.map(rehearsalWarning)],
  };
}

function rehearsalWarning({ folder }: Run): Diagnostic {
  const plan = relative(".", join(folder.path, "plan.json"));
  const message =
    "skipped: this run is a rehearsal, whose figures are no results";
  return diagnose(reportCodes["skipped-file"], plan, message);
}
