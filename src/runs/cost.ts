// The GPU time that a run held, and the share of it that measured.
import { sum } from "../formats/stored/lists.js";
import { plannedGpus } from "../formats/stored/plan.js";
import { numberOf } from "../formats/stored/values.js";
import type { Result, Run } from "./runs.js";
import { phaseSecondsOf } from "./state.js";

export interface Cost {
  readonly gpuHours: number;
  /** From 0 to 1. */
  readonly measuredShare: number;
}

/** With the runs that it resumes. Undefined where no status gives the time. */
export function costOf(run: Run): Cost | undefined {
  const parts = run.parts ?? [run];
  const gpuSeconds = (secondsOf: (part: Run) => number): number =>
    sum(parts.map((part) => gpusHeld(part) * secondsOf(part)));
  const held = gpuSeconds(secondsHeld);
  const measured = gpuSeconds(({ results }) => sum(results.map(loadSeconds)));
  return held > 0
    ? { gpuHours: held / 3600, measuredShare: Math.min(1, measured / held) }
    : undefined;
}

/** Under Slurm a job holds whole nodes. */
function gpusHeld({ plan, status }: Run): number {
  const inNodes = status.jobId
    ? numberOf(Number(plan.nodes) * Number(plan.gpusPerNode))
    : undefined;
  return inNodes ?? plannedGpus(plan);
}

/** A run that goes on, or was killed, has not counted its last phase. */
function secondsHeld(run: Run): number {
  const started = Date.parse(String(run.status.startedAt)) / 1000;
  const ends = run.results.map(
    ({ record }) => (numberOf(record?.endedAt) ?? started) - started || 0,
  );
  return Math.max(phaseSecondsOf(run) ?? 0, ...ends);
}

function loadSeconds({ record, result }: Result): number {
  const [start, end] = [numberOf(record?.startedAt), numberOf(record?.endedAt)];
  return start && end ? end - start : (numberOf(result.duration) ?? 0);
}
