// A run's points: those that left a result or a record, and those that should have.
import { basename } from "node:path";
import { distinct } from "../formats/stored/lists.js";
import {
  fieldsOf,
  itemsOf,
  numberOf,
  recordsOf,
  textOf,
  type Fields,
} from "../formats/stored/values.js";
import { measuresOf, type Measures } from "./measures.js";
import { gpusInName, gpusInPlan, type Gpus } from "./gpus.js";
import {
  benchmarksOf,
  plannedPoints,
  workloadOf,
  type Workload,
} from "./planned.js";
import { missingPartOf } from "./resumed.js";
import type { Result, Run } from "./runs.js";
import { RESULT_NAME, hasEndedEarly, jobOf } from "./state.js";
import { verdictOf, type Verdict } from "./verdict.js";

/** With its workload, this tells a point from the others of its job. */
export interface Load {
  readonly concurrency: number | undefined;
  /** Requests a second. */
  readonly rate?: number;
}

export interface Point extends Verdict, Load, Measures {
  readonly run: Run;
  readonly job: string;
  /** Undefined where the client wrote none. */
  readonly file: string | undefined;
  readonly workload: Workload;
  readonly gpus: Gpus | undefined;
  readonly requested: number | undefined;
  readonly completed: number | undefined;
  /** The record's `met` and `sure`, for a workload with an SLO. */
  readonly slo?: Fields;
  /** What the job saw that makes the figures differ from what the recipe describes. */
  readonly flags?: readonly string[];
  /** Set in one of several repeats, until they are joined. */
  readonly repeat?: number;
  /** The repeats whose medians its figures are. */
  readonly samples?: readonly Point[];
  readonly failedRepeats?: number;
  /** Where the number of GPUs is unknown: its figures as if there were one. */
  readonly totals?: Measures;
}

const AS_ONE: Gpus = { all: 1, prefill: 0, decode: 1 };

export function pointsOf(run: Run): Point[] {
  const planned = new Map(
    plannedPoints(run).map((entry) => [entry.point.result, entry] as const),
  );
  const entries = new Map(
    recordsOf(run.status.points).map((entry) => [entry.result, entry]),
  );
  const benchmarks = benchmarksOf(run);
  const plannedGpus = gpusInPlan(run.plan);

  const pointOf = (found: Result): Point => {
    const { name, path, result, record } = found;
    const entry = entries.get(name);
    // A search measures points that the plan does not list.
    const told = { ...planned.get(name)?.point, ...entry, ...record };
    const benchmark =
      planned.get(name)?.benchmark ??
      benchmarks.find((own) => textOf(own.name) === textOf(told.workload)) ??
      {};
    const gpus = plannedGpus ?? gpusInName(name);
    const requested =
      numberOf(record?.requested) ??
      numberOf(result.num_prompts) ??
      numberOf(Number(result.completed) + Number(result.failed)) ??
      // SGLang's client does not say how many it sent.
      (benchmark.client === "sglang" || !path
        ? numberOf(told.requested ?? told.prompts)
        : undefined);
    const writtenAt = numberOf(entry?.endedAt);
    return {
      run,
      job: jobOf(run, name),
      file: path,
      workload: workloadOf(run, benchmark, result),
      gpus,
      concurrency: record
        ? numberOf(record.concurrency)
        : (numberOf(result.max_concurrency) ??
          numberOf(told.concurrency) ??
          numberOf(Number(RESULT_NAME.exec(basename(name))?.[2]))),
      rate:
        numberOf(told.requestRate) ??
        numberOf(benchmark.requestRate) ??
        numberOf(result.request_rate),
      repeat: numberOf(told.repeat),
      flags: distinct(
        [...itemsOf(record?.warnings), ...itemsOf(entry?.flags)].map(String),
      ),
      requested,
      completed: numberOf(record?.completed) ?? numberOf(result.completed),
      slo: fieldsOf(record?.slo),
      ...measuresOf(found, gpus, writtenAt),
      totals: gpus ? undefined : measuresOf(found, AS_ONE, writtenAt),
      ...verdictOf(run, found, requested, entry, planned.has(name)),
    };
  };

  const present = new Set(run.results.map(({ name }) => name));
  const owesAll = run.mustBeWhole || hasEndedEarly(run) || missingPartOf(run);
  // Where only some files were named, the others are not missing.
  const owed = run.folder.isSearched
    ? [...entries.keys(), ...(owesAll ? planned.keys() : [])]
    : [];
  const missing = distinct(owed.flatMap((name) => textOf(name) ?? []))
    .filter((name) => !present.has(name))
    .map((name): Result => ({ name, path: undefined, result: {}, power: [] }));
  return [...run.results, ...missing].map(pointOf);
}

/** `concurrency 8`, `20 requests/s`, or both. */
export function loadText({ concurrency, rate }: Load): string {
  return [
    rate && `${rate} requests/s`,
    concurrency && `concurrency ${concurrency}`,
  ]
    .filter(Boolean)
    .join(" and ");
}
