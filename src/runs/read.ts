// From folders to runs: the one way in for `report`, `status` and `compare`.
import type { Diagnostic } from "../diagnostics/diagnostic.js";
import { findFiles, type Depth } from "./find.js";
import { gatherRuns, type Run } from "./runs.js";
import { withSlurmsWord } from "./slurm.js";

export interface Read {
  readonly runs: readonly Run[];
  readonly warnings: readonly Diagnostic[];
}

export function readRuns(paths: readonly string[], depth: Depth): Read {
  const { folders, skipped } = findFiles(paths, depth);
  const { runs, warnings } = withSlurmsWord(gatherRuns(folders));
  return { runs, warnings: [...skipped, ...warnings] };
}
