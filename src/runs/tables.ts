// The tables of a report.
import { distinct, groupsOf, sum } from "../formats/stored/lists.js";
import { fieldsOf, textOf } from "../formats/stored/values.js";
import {
  JOB,
  headingOf,
  jobColumns,
  loadColumns,
  numberColumn,
  workloadColumn,
  type ColumnOf,
} from "./columns.js";
import { costOf } from "./cost.js";
import { lengthsText } from "./lengths.js";
import { gpusText } from "./gpus.js";
import { basisNote, basisOf, shownFigure, type Basis } from "./measures.js";
import { stackOf } from "./planned.js";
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
  longColumns,
  percentText,
  reasonColumn,
  textColumn,
  type Column,
  type Table,
} from "./table.js";
import { machinesOf, programsOf, unplannedOf } from "./versions.js";

const FIGURE_COLUMNS: readonly Column[] = [
  { name: "tput_per_gpu", unit: "tok/s" },
  { name: "output_tput_per_gpu", unit: "tok/s", ifNarrow: ["away", 3] },
  { name: "input_tput_per_gpu", unit: "tok/s", ifNarrow: ["away", 0] },
  { name: "median_intvty", unit: "tok/s/user" },
  { name: "median_ttft", unit: "s" },
  { name: "p99_ttft", unit: "s" },
  { name: "p99_tpot", unit: "ms" },
  { name: "median_e2el", unit: "s", ifNarrow: ["away", 1] },
];
const ENERGY: Column = {
  name: "tokens_per_joule",
  unit: "tok/J",
  ifNarrow: ["away", 2],
};

export const POINTS = "Points";
export const UNFINISHED = "Runs that did not complete";

type PointColumn = ColumnOf<Point>;

/** The page names each job in full, and always has a column for the workload. */
export function tablesOf(report: Report, isForPage = false): Table[] {
  const runs = groupsOf(report.curves, ({ run, job }) => [
    run.folder.path,
    job,
  ]);
  return [
    pointsTable(report, isForPage),
    scoresTable(runs),
    stacksTable(runs),
    costsTable(runs),
    endsTable(runs),
  ].filter(({ rows }) => rows.length > 0);
}

function statusText(point: Point, { front }: Report): string {
  if (point.reason) return `${point.status}: ${point.reason}`;
  return front.has(point) ? "ok, Pareto" : "ok";
}

/** Energy, spread and the measured lengths have a column only where some point has them. */
function figureColumns(points: readonly Point[]): PointColumn[] {
  const hasEnergy = points.some(({ figures }) => figures.tokens_per_joule);
  const spread = numberColumn<Point>(
    {
      name: "spread",
      unit: "of tput",
      heading: ["spread", ""],
      ifNarrow: ["below", 8],
    },
    (point) => spreadOf(point, "tput_per_gpu", basisOf(point)),
    percentText,
  );
  const lengths = { name: "tokens", unit: "in/out", cellOf: lengthsText };
  return [
    ...loadColumns(points),
    {
      name: "gpus",
      heading: ["GPUs", ""],
      cellOf: (point) => gpusText(point.gpus),
      numberOf: (point) => point.gpus?.all,
    },
    ...inUse([lengths], points),
    ...[...FIGURE_COLUMNS, ...(hasEnergy ? [ENERGY] : [])].map((column) =>
      numberColumn<Point>(
        { ...column, heading: headingOf(column.name, column.unit) },
        (point) => {
          const figure = shownFigure(point, column.name);
          return figure && figure * (column.unit === "ms" ? 1000 : 1);
        },
        figureText,
      ),
    ),
    ...inUse([spread], points),
    ...(basesOf(points).length > 1 ? [BASIS] : []),
  ];
}

/** Those that only the page has room for, where some point has them. */
function pageColumns(points: readonly Point[]): PointColumn[] {
  const columns: PointColumn[] = [
    numberColumn(
      { name: "uncertainty", unit: "of tput", ifNarrow: ["away", 0] },
      ({ uncertainty }) => uncertainty?.tput_per_gpu ?? null,
      (value) => (value === null ? "-" : `±${percentText(value)}`),
    ),
    numberColumn(
      { name: "goodput", unit: "req/s" },
      ({ figures }) => figures.goodput ?? null,
      figureText,
    ),
    numberColumn(
      { name: "attainment" },
      ({ figures: { attainment = null } }) => attainment && 100 * attainment,
      // Down, so that a point just short of its target does not seem to reach it.
      (value) => percentText(value && Math.floor(value * 10 + 1e-9) / 10),
    ),
  ];
  return inUse(columns, points);
}

/** The columns in which some point has a value. */
function inUse(
  columns: readonly PointColumn[],
  points: readonly Point[],
): PointColumn[] {
  return columns.filter(({ cellOf }) => points.some((p) => cellOf(p) !== "-"));
}

const SLO: PointColumn = {
  ...textColumn("SLO"),
  cellOf: ({ slo }) =>
    typeof slo?.met === "boolean"
      ? (slo.met ? "met" : "missed") + (slo.sure ? "" : ", not surely")
      : "-",
};

const BASIS: PointColumn = {
  ...textColumn("figures"),
  ifNarrow: ["below", 9],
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

function pointsTable(report: Report, isForPage: boolean): Table {
  const measured = report.curves.filter((curve) => curve.points.length > 0);
  const points = measured.flatMap((curve) => curve.points);
  const labelOf = ({ runLabel }: Curve): string => runLabel;
  const jobs = isForPage
    ? [{ ...JOB, cellOf: labelOf }]
    : jobColumns(measured, labelOf);
  const workload = workloadColumn(points);
  const isTelling =
    new Set(points.map(workload.cellOf)).size > 1 || points[0]?.workload.name;
  const columns = [
    ...(isForPage || isTelling ? [workload] : []),
    ...figureColumns(points),
    ...(isForPage ? pageColumns(points) : []),
    ...inUse([SLO], points),
  ];
  return {
    title: POINTS,
    note: figuresNote(points),
    columns: [...jobs, ...columns, reasonColumn("status")],
    rows: report.curves.flatMap((curve) =>
      curve.points.map((point) => ({
        curves: [curve],
        look: report.front.has(point) ? "front" : point.status,
        details: point.flags?.map((flag) => `warning: ${flag}`),
        values: isForPage
          ? [null, ...columns.map(({ numberOf }) => numberOf?.(point))]
          : undefined,
        cells: [
          ...jobs.map(({ cellOf }) => cellOf(curve)),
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
      JOB,
      ...["task", "metric"].map(textColumn),
      { name: "score" },
      { name: "stderr" },
    ],
    rows: runs.flatMap((curves) =>
      [...curves[0].run.scores.values()].map(
        ({ task, metric, score, stderr }) => ({
          curves,
          values: [null, null, null, score, stderr],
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
    columns: [
      JOB,
      ...["engine", "router"].map(textColumn),
      { ...textColumn("versions"), ifNarrow: ["below", 0] },
      ...longColumns("gpu", "driver"),
    ],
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

function costsTable(runs: readonly [Curve, ...Curve[]][]): Table {
  const costs = runs.flatMap((curves) => {
    const cost = costOf(curves[0].run);
    return cost ? { curves, ...cost } : [];
  });
  const hours = sum(costs.map(({ gpuHours }) => gpuHours));
  const measuring = sum(
    costs.map((cost) => cost.gpuHours * cost.measuredShare),
  );
  const shareText = (share: number): string => `${(100 * share).toFixed(0)}%`;
  return {
    title: "GPU time",
    columns: [JOB, { name: "GPU-hours" }, { name: "measuring" }],
    rows: costs.map(({ curves, gpuHours, measuredShare }) => ({
      curves,
      values: [null, gpuHours, 100 * measuredShare],
      cells: [
        curves[0].runLabel,
        figureText(gpuHours),
        shareText(measuredShare),
      ],
    })),
    note:
      costs.length > 1
        ? `In all ${figureText(hours)} GPU-hours, of which ${shareText(measuring / hours)} measured.`
        : undefined,
  };
}

function endsTable(runs: readonly [Curve, ...Curve[]][]): Table {
  return {
    title: UNFINISHED,
    columns: [JOB, textColumn("points"), reasonColumn("cause")],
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
