// A run's points: those that left a result, and those that should have.
import { basename } from "node:path";
import {
  fieldsOf,
  itemsOf,
  numberOf,
  recordsOf,
  textOf,
  type Fields,
} from "../formats/stored/values.js";
import {
  energyOf,
  figuresOf,
  totalThroughput,
  type Figures,
} from "./figures.js";
import { gpusInName, gpusInPlan, type Gpus } from "./gpus.js";
import { plannedPoints, workloadOf, type Workload } from "./planned.js";
import type { Result, Run } from "./runs.js";
import { RESULT_NAME, hasEndedEarly, jobOf } from "./state.js";

export interface Verdict {
  readonly status: "ok" | "partial" | "failed";
  readonly reason: string | undefined;
  /** Whether its figures are fit to compare: a few lost requests leave them so. */
  readonly isValid: boolean;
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
  /** What the job saw that makes the figures differ from what the recipe describes. */
  readonly flags?: readonly string[];
  /** Set in one of several repeats, until they are joined. */
  readonly repeat?: number;
  /** The repeats whose medians `figures` are. */
  readonly samples?: readonly Point[];
}

/** As a job's default `min-completed`, for results that no job has judged. */
const ENOUGH_COMPLETED = 0.95;

export function pointsOf(run: Run): Point[] {
  const planned = new Map(
    plannedPoints(run).map((entry) => [entry.point.result, entry] as const),
  );
  const records = new Map(
    recordsOf(run.status.points).map((record) => [record.result, record]),
  );
  const plannedGpus = gpusInPlan(run.plan);
  const evaluation = fieldsOf(run.status.eval);
  const wrong =
    evaluation.state === "below-minimum"
      ? textOf(evaluation.reason)
      : undefined;

  const pointOf = ({ path, result, power }: Result): Point => {
    const name = basename(path);
    const { benchmark = fieldsOf(run.plan.benchmark), point = {} } =
      planned.get(name) ?? {};
    const record = records.get(name);
    const gpus = plannedGpus ?? gpusInName(path);
    const completed = numberOf(result.completed);
    const requested =
      numberOf(result.num_prompts) ??
      numberOf(Number(completed) + Number(result.failed)) ??
      // SGLang's client does not say how many it sent.
      (benchmark.client === "sglang" ? numberOf(point.prompts) : undefined);
    return {
      run,
      job: jobOf(run, path),
      file: path,
      workload: workloadOf(run, benchmark, result),
      gpus,
      concurrency:
        numberOf(result.max_concurrency) ??
        numberOf(Number(RESULT_NAME.exec(name)?.[2])),
      repeat: numberOf(point.repeat),
      flags: itemsOf(record?.flags).map(String),
      requested,
      completed,
      figures: {
        ...figuresOf(result, gpus),
        ...energyOf(result, gpus, power, numberOf(record?.endedAt)),
      },
      ...(wrong ? failed(wrong) : verdictOf(result, requested, record)),
    };
  };

  const present = new Set(run.results.map(({ path }) => basename(path)));
  const unfinished = hasEndedEarly(run)
    ? [...planned.values()]
        .map(({ point }) => point)
        .filter(({ result }) => !records.has(result))
    : [];
  const missing = [
    ...[...records.values()].filter(({ state }) => state === "failed"),
    ...unfinished,
  ]
    .filter(({ result }) => !present.has(String(result)))
    .map(({ result, concurrency, requested, prompts, reason }) => ({
      ...pointOf({
        path: String(result),
        result: {
          max_concurrency: concurrency,
          num_prompts: requested ?? prompts,
        },
        power: [],
      }),
      file: undefined,
      ...failed(textOf(reason) ?? "the run ended before it had a result"),
    }));
  return [...run.results.map(pointOf), ...missing];
}

function failed(reason: string): Verdict {
  return { status: "failed", reason, isValid: false };
}

/** `record` is what the job itself made of the point. */
function verdictOf(
  result: Fields,
  requested: number | undefined,
  record: Fields | undefined,
): Verdict {
  const fault =
    record?.state === "failed"
      ? (textOf(record.reason) ?? "the job rejected it")
      : undefined;
  const completed = numberOf(result.completed);
  if (completed === 0) return failed("no request completed");
  if (!totalThroughput(result))
    return failed(fault ?? "no throughput was measured");
  const share = Number(completed) / Number(requested);
  if (share < 1) {
    const reason = `${completed} of ${requested} requests completed`;
    return {
      status: "partial",
      reason,
      isValid: record ? !fault : share >= ENOUGH_COMPLETED,
    };
  }
  return fault
    ? failed(fault)
    : { status: "ok", reason: undefined, isValid: true };
}
