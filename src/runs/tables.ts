// The tables of a report.
import { distinct, groupsOf } from "../formats/stored/lists.js";
import { fieldsOf, textOf } from "../formats/stored/values.js";
import { gpusText } from "./gpus.js";
import { basisNote, basisOf, shownFigure, type Basis } from "./measures.js";
import { shortNames, stackOf } from "./planned.js";
import type { Point } from "./points.js";
import { spreadOf } from "./repeats.js";
import type { Curve, Report } from "./report.js";
import {
  causeOf,
  hasEndedEarly,
  isActive,
  logOf,
  phaseOf,
  progressOf,
  progressText,
  typedPath,
} from "./state.js";
import {
  figureText,
  jobsText,
  percentText,
  textColumn,
  type Column,
  type Table,
} from "./table.js";
import { machinesOf, programsOf, unplannedOf } from "./versions.js";

const FIGURE_COLUMNS: readonly Column[] = [
  { name: "tput_per_gpu", unit: "tok/s" },
  { name: "output_tput_per_gpu", unit: "tok/s" },
  { name: "input_tput_per_gpu", unit: "tok/s" },
  { name: "median_intvty", unit: "tok/s/user" },
  { name: "median_ttft", unit: "s" },
  { name: "p99_ttft", unit: "s" },
  { name: "median_e2el", unit: "s" },
];

export const UNFINISHED = "Runs that did not complete";

interface PointColumn extends Column {
  readonly cellOf: (point: Point) => string;
}

/** `namesWorkload` gives the points a column for their workload even where all have the same. */
export function tablesOf(report: Report, namesWorkload = false): Table[] {
  const runs = groupsOf(report.curves, ({ run, job }) => [
    run.folder.path,
    job,
  ]);
  return [
    pointsTable(report, namesWorkload),
    scoresTable(runs),
    stacksTable(runs),
    endsTable(runs),
  ].filter(({ rows }) => rows.length > 0);
}

export function statusText(point: Point, { front }: Report): string {
  if (point.reason) return `${point.status}: ${point.reason}`;
  return front.has(point) ? "ok, Pareto" : "ok";
}

/** Energy and spread have a column only where some point has them. */
export function figureColumns(points: readonly Point[]): PointColumn[] {
  const hasEnergy = points.some(({ figures }) => figures.tokens_per_joule);
  const energy = hasEnergy ? [{ name: "tokens_per_joule", unit: "tok/J" }] : [];
  const spread: PointColumn = {
    name: "spread",
    unit: "of tput",
    cellOf: (point) =>
      percentText(spreadOf(point, "tput_per_gpu", basisOf(point))),
  };
  return [
    { name: "conc", cellOf: (point) => String(point.concurrency ?? "-") },
    ...(points.some(({ rate }) => rate) ? [RATE] : []),
    { name: "gpus", cellOf: (point) => gpusText(point.gpus) },
    ...[...FIGURE_COLUMNS, ...energy].map((column) => ({
      ...column,
      cellOf: (point: Point) => figureText(shownFigure(point, column.name)),
    })),
    ...(points.some(({ samples }) => samples) ? [spread] : []),
    ...(basesOf(points).length > 1 ? [BASIS] : []),
  ];
}

const RATE: PointColumn = {
  name: "rate",
  unit: "req/s",
  cellOf: ({ rate }) => String(rate ?? "-"),
};
const BASIS: PointColumn = {
  ...textColumn("figures"),
  cellOf: (point) => basesOf([point])[0] ?? "-",
};

function basesOf(points: readonly Point[]): Basis[] {
  const measured = points.filter(({ figures }) =>
    Object.values(figures).some(Boolean),
  );
  return distinct(measured.map((point) => basisOf(point)));
}

/** Says which of their figures these points show. */
export function figuresNote(points: readonly Point[]): string {
  return basisNote(basesOf(points));
}

function pointsTable(report: Report, namesWorkload: boolean): Table {
  const points = report.curves.flatMap((curve) => curve.points);
  const nameOf = shortNames(points.map(({ workload }) => workload));
  const workload = {
    ...textColumn("workload"),
    cellOf: (point: Point) => nameOf(point.workload),
  };
  const isTelling =
    new Set(points.map(workload.cellOf)).size > 1 || points[0]?.workload.name;
  const columns = [
    ...(namesWorkload || isTelling ? [workload] : []),
    ...figureColumns(points),
  ];
  return {
    title: "Points",
    note: figuresNote(points),
    columns: [textColumn("job"), ...columns, textColumn("status")],
    rows: report.curves.flatMap((curve) =>
      curve.points.map((point) => ({
        curves: [curve],
        look: report.front.has(point) ? "front" : point.status,
        details: point.flags?.map((flag) => `warning: ${flag}`),
        cells: [
          curve.runLabel,
          ...columns.map(({ cellOf }) => cellOf(point)),
          statusText(point, report),
        ],
      })),
    ),
  };
}

function scoresTable(runs: readonly [Curve, ...Curve[]][]): Table {
  return {
    title: "lm-eval scores",
    columns: [
      ...["job", "task", "metric"].map(textColumn),
      { name: "score" },
      { name: "stderr" },
    ],
    rows: runs.flatMap((curves) =>
      [...curves[0].run.scores.values()].map(
        ({ task, metric, score, stderr }) => ({
          curves,
          cells: [
            curves[0].runLabel,
            task,
            metric,
            score.toFixed(4),
            stderr?.toFixed(4) ?? "-",
          ],
        }),
      ),
    ),
  };
}

/** One row for each set of programs and machines that measured something. */
function stacksTable(runs: readonly [Curve, ...Curve[]][]): Table {
  const measured = runs.filter(
    (curves) =>
      stackOf(curves[0].run).engine &&
      curves.some(
        ({ points, run }) =>
          run.scores.size > 0 || points.some(({ file }) => file),
      ),
  );
  const factsOf = ([{ run }]: [Curve, ...Curve[]]): string[] => {
    const { engine, router } = stackOf(run);
    const versions = Object.entries(programsOf(run)).map((pair) =>
      pair.join(" "),
    );
    const { GPU, driver } = machinesOf(run);
    return [engine, router, versions.join("; "), GPU, driver].map(
      (fact) => fact || "-",
    );
  };
  const detailsOf = ([{ run }]: [Curve, ...Curve[]]): string[] => {
    const { CPU, RDMA } = machinesOf(run);
    return [
      ...(CPU ? [`CPU: ${CPU}; RDMA: ${RDMA}`] : []),
      ...Object.entries(unplannedOf(run)).map(
        ([name, value]) => `differs from the plan: ${name}=${value}`,
      ),
    ];
  };
  return {
    title: "What ran",
    columns: ["job", "engine", "router", "versions", "gpu", "driver"].map(
      textColumn,
    ),
    rows: groupsOf(measured, (of) => [factsOf(of), detailsOf(of)]).map(
      (alike) => ({
        curves: alike.flat(),
        details: detailsOf(alike[0]),
        cells: [
          jobsText(
            alike.map(([{ runLabel }]) => runLabel),
            measured.length,
          ),
          ...factsOf(alike[0]),
        ],
      }),
    ),
  };
}

function endsTable(runs: readonly [Curve, ...Curve[]][]): Table {
  return {
    title: UNFINISHED,
    columns: ["job", "points", "cause"].map(textColumn),
    rows: runs.flatMap((curves) => {
      const [{ run, runLabel }] = curves;
      if (!hasEndedEarly(run) && !isActive(run)) return [];
      const news = [run.status.state, causeOf(run) ?? phaseOf(run)].filter(
        textOf,
      );
      const log = logOf(run);
      return {
        curves,
        look: isActive(run) ? "active" : "failed",
        cells: [runLabel, progressText(progressOf(run)), news.join(": ")],
        details: log ? [`log: ${typedPath(log)}`] : [],
        logTail: textOf(fieldsOf(run.status.cause).logTail),
      };
    }),
  };
}
