// Finds the runs without Slurm that were killed before they could write a verdict.
import { readFileSync, statSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { numberOf } from "../formats/stored/values.js";
import { endedMeanwhile } from "./find.js";
import type { Run } from "./runs.js";

/** A launcher touches its status every 30 s. The rest is for slow file systems and unlike clocks. */
const LONGEST_SILENCE = 180;

export function withSignsOfLife(run: Run): Run {
  const { state, jobId, host } = run.status;
  const pid = numberOf(run.status.pid);
  if (state !== "RUNNING" || jobId || !pid) return run;
  const touched = statSync(join(run.folder.path, "status.json"), {
    throwIfNoEntry: false,
  })?.mtimeMs;
  const sign =
    host === hostname() && isGone(pid)
      ? `its process ${pid} is gone`
      : Date.now() - Number(touched) > 1000 * LONGEST_SILENCE &&
        `it has given no sign of life since ${new Date(Number(touched)).toISOString().slice(0, 19)}Z`;
  if (!sign) return run;
  const cause = { reason: `${sign}, and the run wrote no verdict` };
  return {
    ...run,
    status: endedMeanwhile(run.folder) ?? {
      ...run.status,
      state: "LOST",
      cause,
    },
  };
}

function isGone(pid: number): boolean {
  try {
    process.kill(pid, 0);
    return /\) Z [^)]*$/.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "ESRCH";
  }
}
