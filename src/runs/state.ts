// Where a run stands.
import { basename, dirname, join, relative } from "node:path";
import { sum } from "../formats/stored/lists.js";
import {
  fieldsOf,
  numberOf,
  recordsOf,
  textOf,
} from "../formats/stored/values.js";
import { plannedPoints } from "./planned.js";
import type { Run } from "./runs.js";

export const RESULT_NAME =
  /^(.*)_c(?:onc)?(\d+)(?:_r\d+)?(?:_gpus_.*)?\.json$/s;
const RUN_NAME = /^\d{8}-\d{6}-\d+$/;
const ENDED_EARLY = new Set(["FAILED", "TIMEOUT", "CANCELLED", "LOST"]);

/** The plan's name, else the status file's, else that of `<job>/<stamp>-<n>/`, the result or its folder. */
export function jobOf(run: Run, file = ""): string {
  const { plan, status, folder } = run;
  return (
    textOf(plan.name) ??
    textOf(status.job) ??
    textOf(
      stampOf(run)
        ? basename(dirname(folder.path))
        : RESULT_NAME.exec(basename(file))?.[1],
    ) ??
    basename(folder.path)
  );
}

/** The name of a folder that a job's script made, which sorts by time. */
export function stampOf({ folder }: Run): string | undefined {
  return RUN_NAME.exec(basename(folder.path))?.[0];
}

export function isActive({ status }: Run): boolean {
  return status.state === "QUEUED" || status.state === "RUNNING";
}

export function hasEndedEarly({ status }: Run): boolean {
  return ENDED_EARLY.has(String(status.state));
}

export function causeOf({ status }: Run): string | undefined {
  const { program, reason } = fieldsOf(status.cause);
  return textOf([program, reason].filter(textOf).join(": "));
}

/** What a run is doing, or what Slurm holds it back for. */
export function phaseOf({ status }: Run): string | undefined {
  // A job writes its verdict before it has stopped its programs.
  if (status.phase === "shutdown") return undefined;
  const reason = textOf(status.waitsFor);
  return reason ? `waits for ${reason}` : textOf(status.phase);
}

/** The log of a run's cause, in the folder as it lies now: it may have been copied from a cluster. */
export function logOf(run: Run): string | undefined {
  if (!hasEndedEarly(run)) return undefined;
  const log = textOf(fieldsOf(run.status.cause).log);
  if (log)
    return basename(dirname(log)) === "logs"
      ? join(run.folder.path, "logs", basename(log))
      : log;
  // A job that never started has no output.
  if (run.folder.isUnclaimed) return undefined;
  const id = textOf(run.status.jobId);
  return join(run.folder.path, id ? `slurm-${id}.out` : "run.out");
}

/** As the user would type it. */
export function typedPath(path: string): string {
  const near = relative(".", path) || ".";
  return near.startsWith("..") ? path : near;
}

export interface Progress {
  readonly passed: number;
  readonly failed: number;
  readonly planned: number;
}

export function progressOf(run: Run): Progress {
  const records = recordsOf(run.status.points);
  const passed = records.filter(({ state }) => state === "passed").length;
  const planned = Math.max(records.length, plannedPoints(run).length);
  return { passed, failed: records.length - passed, planned };
}

/** `4/7 passed, 2 failed`. */
export function progressText({ passed, failed, planned }: Progress): string {
  if (planned === 0) return "-";
  return `${passed}/${planned} passed${failed > 0 ? `, ${failed} failed` : ""}`;
}

/** The time of the phases that have ended. */
export function phaseSecondsOf({ status }: Run): number | undefined {
  const phases = Object.values(fieldsOf(status.phaseSeconds)).flatMap(
    (spent) => numberOf(spent) ?? [],
  );
  return phases.length > 0 ? sum(phases) : undefined;
}

/** Why its evaluation failed `min-score`, if it did. */
export function lowScoreOf({ status }: Run): string | undefined {
  const { state, reason } = fieldsOf(status.eval);
  return state === "below-minimum"
    ? (textOf(reason) ?? "the score was too low")
    : undefined;
}
