import { defineCodes } from "../diagnostics/diagnostic.js";

export const reportCodes = defineCodes({
  "no-results": [
    "error",
    "A folder given to `report`, `status` or `compare` does not exist, or holds nothing for it.",
  ],
  "skipped-file": [
    "warning",
    "A JSON file among the results is cut short, unreadable, another program's, or a rehearsal's.",
  ],
  "missing-run": [
    "warning",
    "A run resumes another whose folder is gone, so the points that it kept are missing.",
  ],
  "no-common-points": [
    "error",
    "The two sides of `compare` have no point in common.",
  ],
  "no-choice": [
    "error",
    "`choose` found no point that met its target, or cannot write the winner as it was measured.",
  ],
  "no-queue": [
    "warning",
    "`squeue` failed, so a run that Slurm has lost may be shown as queued or running.",
  ],
  "stale-out": [
    "error",
    "`submit` found that `out/` is not what the recipes give.",
  ],
  "unknown-gpus": [
    "warning",
    "Neither a plan nor a result's file name says how many GPUs it used.",
  ],
});
