// The rows of `--json` and `--csv`. Their keys are public.
import { relative } from "node:path";
import { byName, distinct } from "../formats/stored/lists.js";
import { fieldsOf, textOf } from "../formats/stored/values.js";
import { csvText, type Cell } from "../formats/csv.js";
import { jsonText } from "../formats/json.js";
import type { Score } from "./content.js";
import { costOf } from "./cost.js";
import { CORE_FIGURES, MAIN_FIGURES } from "./figures.js";
import { gpusInPlan } from "./gpus.js";
import { stackOf, workloadOf } from "./planned.js";
import type { Point } from "./points.js";
import { spreadOf } from "./repeats.js";
import type { Curve, Report } from "./report.js";
import { causeOf, hasEndedEarly } from "./state.js";
import { versionsOf, type Versions } from "./versions.js";

interface Row {
  readonly cells: Record<string, Cell>;
  readonly scores: Score[];
  readonly versions: Versions | null;
}

const LOAD_FIGURES = [
  "achieved_rate",
  "goodput",
  "attainment",
  "mean_isl",
  "mean_osl",
];
const STEADY_FIGURES = [
  ...CORE_FIGURES.filter((name) => name.endsWith("_per_gpu")),
  ...["intvty", "ttft", "tpot", "e2el"].flatMap((metric) =>
    ["mean", "median", "p90", "p99"].map(
      (statistic) => `${statistic}_${metric}`,
    ),
  ),
];

export function reportJson(report: Report): string {
  return jsonText(
    rowsOf(report).map(({ cells, ...rest }) => ({ ...cells, ...rest })),
  );
}

/** Each score and each version is a column, such as `gsm8k/exact_match,strict-match` and `version/vllm`. */
export function reportCsv(report: Report): string {
  const rows = rowsOf(report).map(
    ({ cells, scores, versions }): Row["cells"] => ({
      ...cells,
      ...Object.fromEntries([
        ...scores.map((s) => [`${s.task}/${s.metric}`, s.score] as const),
        ...Object.entries(versions ?? {}).map(
          ([name, value]) => [`version/${name}`, value] as const,
        ),
      ]),
    }),
  );
  const columns = distinct(rows.flatMap((row) => Object.keys(row)));
  const body = rows.map((row) => columns.map((column) => row[column] ?? null));
  return rows.length > 0 ? csvText([columns, ...body]) : "";
}

/** The keys of a row that hold a figure. */
export function figureNames(points: readonly Point[]): string[] {
  return distinct([
    ...namesIn(points, "figures", [...CORE_FIGURES, ...LOAD_FIGURES]),
    ...namesIn(points, "steady", STEADY_FIGURES).flatMap((name) => [
      name,
      `steady_${name}`,
    ]),
  ]);
}

function namesIn(
  points: readonly Point[],
  set: "figures" | "steady",
  core: string[],
): string[] {
  const measured = distinct(points.flatMap((p) => Object.keys(p[set] ?? {})));
  return distinct([...core, ...measured.sort(byName)]);
}

function rowsOf({ curves, front }: Report): Row[] {
  const points = curves.flatMap((curve) => curve.points);
  const names = namesIn(points, "figures", CORE_FIGURES).filter(
    (name) => !LOAD_FIGURES.includes(name),
  );
  const steadyNames = namesIn(points, "steady", STEADY_FIGURES);
  const listed = curves.flatMap((curve) =>
    curve.points.length > 0 ? curve.points : scoresOnly(curve),
  );
  const versions = new Map(curves.map(({ run }) => [run, versionsOf(run)]));
  const costs = new Map(curves.map(({ run }) => [run, costOf(run)]));
  const here = process.cwd();
  return listed.map((point) => ({
    cells: {
      job: point.job,
      concurrency: point.concurrency ?? null,
      status: point.status,
      reason: point.reason ?? null,
      pareto: front.has(point),
      gpus: point.gpus?.all ?? null,
      prefill_gpus: point.gpus?.prefill ?? null,
      decode_gpus: point.gpus?.decode ?? null,
      ...Object.fromEntries(names.map((n) => [n, point.figures[n] ?? null])),
      num_prompts: point.requested ?? null,
      completed: point.completed ?? null,
      model: point.workload.model ?? null,
      isl: point.workload.isl ?? null,
      osl: point.workload.osl ?? null,
      run: relative(here, point.run.folder.path) || ".",
      run_state: textOf(point.run.status.state) ?? null,
      file: point.file ?? null,
      workload: point.workload.name ?? null,
      warnings: point.flags?.join("; ") || null,
      repeats: point.samples?.length ?? Number(point.file !== undefined),
      ...Object.fromEntries(
        MAIN_FIGURES.map((n) => [`${n}_spread`, spreadOf(point, n, "summary")]),
      ),
      ...stackOf(point.run),
      run_gpu_hours: costs.get(point.run)?.gpuHours ?? null,
      run_measured_share: costs.get(point.run)?.measuredShare ?? null,
      request_rate: point.rate ?? null,
      ...Object.fromEntries(
        LOAD_FIGURES.map((n) => [n, point.figures[n] ?? null]),
      ),
      slo_met: booleanOf(point.slo?.met),
      slo_sure: booleanOf(point.slo?.sure),
      ...Object.fromEntries(
        steadyNames.flatMap((n) => [
          [`steady_${n}`, point.steady?.[n] ?? null],
          [`steady_${n}_uncertainty`, point.uncertainty?.[n] ?? null],
        ]),
      ),
    },
    scores: [...point.run.scores.values()],
    versions: versions.get(point.run) ?? null,
  }));
}

function booleanOf(value: unknown): boolean | null {
  return typeof value === "boolean" ? value : null;
}

/** A row with no figures, to carry the scores of a run that has no point. */
function scoresOnly({ job, run }: Curve): Point[] {
  if (run.scores.size === 0) return [];
  const isFailed =
    hasEndedEarly(run) && fieldsOf(run.status.eval).state !== "passed";
  return [
    {
      run,
      job,
      status: isFailed ? "failed" : "ok",
      reason: isFailed ? causeOf(run) : undefined,
      isValid: !isFailed,
      workload: workloadOf(run, {}),
      gpus: gpusInPlan(run.plan),
      figures: {},
      file: undefined,
      concurrency: undefined,
      requested: undefined,
      completed: undefined,
    },
  ];
}
