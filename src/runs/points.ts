// A run's points: those that left a result, and those that should have.
import { basename, dirname } from "node:path";
import {
  fieldsOf,
  numberOf,
  recordsOf,
  textOf,
  type Fields,
} from "../formats/stored/values.js";
import { figuresOf, totalThroughput, type Figures } from "./figures.js";
import { gpusInName, gpusInPlan, type Gpus } from "./gpus.js";
import type { Run } from "./runs.js";

export interface Verdict {
  readonly status: "ok" | "partial" | "failed";
  readonly reason: string | undefined;
}

export interface Point extends Verdict {
  readonly run: Run;
  readonly job: string;
  /** Undefined where the client wrote none. */
  readonly file: string | undefined;
  readonly workload: Workload;
  readonly gpus: Gpus | undefined;
  readonly concurrency: number | undefined;
  readonly requested: number | undefined;
  readonly completed: number | undefined;
  readonly figures: Figures;
}

/** Only points of one workload compete for the front. */
export interface Workload {
  readonly model: string | undefined;
  readonly isl: number | undefined;
  readonly osl: number | undefined;
}

const RESULT_NAME = /^(.*)_c(?:onc)?(\d+)(?:_gpus_.*)?\.json$/s;
const ENDED_EARLY = new Set(["FAILED", "TIMEOUT", "CANCELLED"]);

export function pointsOf(run: Run): Point[] {
  const found = run.results.map(({ path, result }) => ({
    ...pointOf(run, path, result),
    file: path,
  }));
  return [...found, ...missingPoints(run)];
}

/** The plan's name, else the status file's, else that of `<job>/<stamp>-<n>/`, the result or its folder. */
export function jobOf({ plan, status, folder }: Run, file = ""): string {
  const [, prefix] = RESULT_NAME.exec(basename(file)) ?? [];
  const isRunFolder = /^\d{8}-\d{6}-\d+$/.test(basename(folder.path));
  return (
    textOf(plan.name) ??
    textOf(status.job) ??
    textOf(isRunFolder ? basename(dirname(folder.path)) : prefix) ??
    basename(folder.path)
  );
}

/** How a run ended, where it did not complete. */
export function endOf({ status }: Run): string | undefined {
  if (!ENDED_EARLY.has(String(status.state))) return undefined;
  const { program, reason } = fieldsOf(status.cause);
  return [status.state, program, reason].filter(textOf).join(": ");
}

function pointOf(run: Run, path: string, result: Fields): Point {
  const gpus = gpusInPlan(run.plan) ?? gpusInName(path);
  const completed = numberOf(result.completed);
  const requested =
    numberOf(result.num_prompts) ??
    numberOf(Number(completed) + Number(result.failed));
  const [, , named] = RESULT_NAME.exec(basename(path)) ?? [];
  return {
    run,
    job: jobOf(run, path),
    file: undefined,
    workload: workloadOf(run, result),
    gpus,
    concurrency: numberOf(result.max_concurrency) ?? numberOf(Number(named)),
    requested,
    completed,
    figures: figuresOf(result, gpus),
    ...verdictOf(result, requested, recordedFault(run, basename(path))),
  };
}

function workloadOf({ plan, metadata, results }: Run, own: Fields): Workload {
  const length = (key: string): number | undefined =>
    numberOf(fieldsOf(plan.benchmark)[key]) ??
    (Number(metadata[key]) || undefined);
  return {
    model:
      textOf(fieldsOf(plan.model).name) ??
      textOf(own.model_id) ??
      textOf(results[0]?.result.model_id),
    isl: length("isl"),
    osl: length("osl"),
  };
}

function verdictOf(
  result: Fields,
  requested: number | undefined,
  fault: string | undefined,
): Verdict {
  const completed = numberOf(result.completed);
  if (completed === 0) {
    return { status: "failed", reason: "no request completed" };
  }
  if (!totalThroughput(result)) {
    return { status: "failed", reason: fault ?? "no throughput was measured" };
  }
  if (Number(completed) < Number(requested)) {
    const reason = `${completed} of ${requested} requests completed`;
    return { status: "partial", reason };
  }
  return { status: fault ? "failed" : "ok", reason: fault };
}

/** What the job itself held against a point. */
function recordedFault({ status }: Run, name: string): string | undefined {
  const record = recordsOf(status.points).find(({ result }) => result === name);
  if (record?.state !== "failed") return undefined;
  return textOf(record.reason) ?? "the job rejected it";
}

function missingPoints(run: Run): Point[] {
  const end = endOf(run);
  const records = recordsOf(run.status.points);
  const planned = recordsOf(fieldsOf(run.plan.benchmark).points);
  const unfinished = planned.filter(
    ({ result }) => end && !records.some((record) => record.result === result),
  );
  const present = new Set(run.results.map(({ path }) => basename(path)));
  return [...records.filter(({ state }) => state === "failed"), ...unfinished]
    .filter(({ result }) => !present.has(String(result)))
    .map(({ result, concurrency, requested, prompts, reason }) => ({
      ...pointOf(run, String(result), {
        max_concurrency: concurrency,
        num_prompts: requested ?? prompts,
      }),
      status: "failed",
      reason: textOf(reason) ?? "the run ended before it had a result",
    }));
}
