// The rows of `--json` and `--csv`. Their keys are public.
import { relative } from "node:path";
import { byName, distinct } from "../formats/stored/lists.js";
import { textOf } from "../formats/stored/values.js";
import { csvText, type Cell } from "../formats/csv.js";
import { jsonText } from "../formats/json.js";
import type { Score } from "./content.js";
import { CORE_FIGURES } from "./figures.js";
import type { Report } from "./report.js";

interface Row {
  readonly cells: Record<string, Cell>;
  readonly scores: Score[];
}

export function reportJson(report: Report): string {
  return jsonText(
    rowsOf(report).map(({ cells, scores }) => ({ ...cells, scores })),
  );
}

/** Each score is a column, such as `gsm8k/exact_match,strict-match`. */
export function reportCsv(report: Report): string {
  const rows = rowsOf(report).map(({ cells, scores }) => ({
    ...cells,
    ...Object.fromEntries(
      scores.map((s) => [`${s.task}/${s.metric}`, s.score]),
    ),
  }));
  const columns = distinct(rows.flatMap((row) => Object.keys(row)));
  const body = rows.map((row) => columns.map((column) => row[column] ?? null));
  return rows.length > 0 ? csvText([columns, ...body]) : "";
}

function rowsOf({ curves, front }: Report): Row[] {
  const points = curves.flatMap((curve) => curve.points);
  const measured = distinct(points.flatMap((p) => Object.keys(p.figures)));
  const names = distinct([...CORE_FIGURES, ...measured.sort(byName)]);
  return points.map((point) => ({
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
      run: relative(".", point.run.folder.path) || ".",
      run_state: textOf(point.run.status.state) ?? null,
      file: point.file ?? null,
    },
    scores: [...point.run.scores.values()],
  }));
}
