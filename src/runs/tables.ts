// The tables that the terminal and the page share, as plain text.
import { gpusText } from "./gpus.js";
import { endOf, type Point, type Workload } from "./points.js";
import type { Curve, Report } from "./report.js";

export interface Column {
  readonly name: string;
  readonly unit?: string;
  /** Text is set to the left, numbers to the right. */
  readonly isText?: boolean;
}

export interface Table {
  readonly title: string;
  readonly columns: readonly Column[];
  readonly rows: readonly Row[];
}

export interface Row {
  readonly curve: Curve;
  readonly point?: Point;
  readonly cells: readonly string[];
}

export const FIGURE_COLUMNS: readonly Column[] = [
  { name: "tput_per_gpu", unit: "tok/s" },
  { name: "output_tput_per_gpu", unit: "tok/s" },
  { name: "input_tput_per_gpu", unit: "tok/s" },
  { name: "median_intvty", unit: "tok/s/user" },
  { name: "median_ttft", unit: "s" },
  { name: "p99_ttft", unit: "s" },
  { name: "median_e2el", unit: "s" },
];

const textColumn = (name: string): Column => ({ name, isText: true });

export function tablesOf(report: Report): Table[] {
  return [pointsTable(report), scoresTable(report), endsTable(report)].filter(
    ({ rows }) => rows.length > 0,
  );
}

/** Four digits or so, and `-` for what was not measured. */
export function figureText(value: number | null | undefined): string {
  if (value === null || value === undefined) return "-";
  if (value >= 100) return value.toFixed(1);
  return value.toFixed(value >= 10 ? 2 : value >= 0.1 ? 3 : 4);
}

export function statusText(point: Point, { front }: Report): string {
  if (point.reason) return `${point.status}: ${point.reason}`;
  return front.has(point) ? "ok, on the front" : "ok";
}

export function workloadText({ model, isl, osl }: Workload): string {
  const lengths = isl && osl ? `, ${isl} in, ${osl} out` : "";
  return (model ?? "unnamed model") + lengths;
}

function pointsTable(report: Report): Table {
  return {
    title: "Points",
    columns: [
      textColumn("job"),
      { name: "conc" },
      { name: "gpus" },
      ...FIGURE_COLUMNS,
      textColumn("status"),
    ],
    rows: report.curves.flatMap((curve) =>
      curve.points.map((point) => ({
        curve,
        point,
        cells: [
          curve.label,
          String(point.concurrency ?? "-"),
          gpusText(point.gpus),
          ...FIGURE_COLUMNS.map(({ name }) => figureText(point.figures[name])),
          statusText(point, report),
        ],
      })),
    ),
  };
}

function scoresTable({ curves }: Report): Table {
  return {
    title: "lm-eval scores",
    columns: [
      ...["job", "task", "metric"].map(textColumn),
      { name: "score" },
      { name: "stderr" },
    ],
    rows: curves.flatMap((curve) =>
      [...curve.run.scores.values()].map(({ task, metric, score, stderr }) => ({
        curve,
        cells: [
          curve.label,
          task,
          metric,
          score.toFixed(4),
          stderr?.toFixed(4) ?? "-",
        ],
      })),
    ),
  };
}

function endsTable({ curves }: Report): Table {
  return {
    title: "Runs that did not complete",
    columns: ["job", "cause"].map(textColumn),
    rows: curves.flatMap((curve) => {
      const end = endOf(curve.run);
      return end ? [{ curve, cells: [curve.label, end] }] : [];
    }),
  };
}
