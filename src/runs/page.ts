// The page: one file that holds its data, its style and its plotting library.
/* oxlint-disable import/default -- `?raw` gives the text, not the module */
import axes from "../../templates/report/axes.js?raw";
import curvesScript from "../../templates/report/curves.js?raw";
import details from "../../templates/report/details.js?raw";
import style from "../../templates/report/page.css?raw";
import source from "../../templates/report/page.html.eta?raw";
import script from "../../templates/report/page.js?raw";
import plots from "../../templates/report/plots.js?raw";
import tablesStyle from "../../templates/report/tables.css?raw";
import tablesScript from "../../templates/report/tables.js?raw";
import { htmlText, scriptJson } from "../formats/html.js";
import { visible } from "../formats/plain.js";
import { distinct } from "../formats/stored/lists.js";
import { textOf } from "../formats/stored/values.js";
import { template } from "../formats/template.js";
import type { Comparison } from "./compare/comparison.js";
import {
  comparisonSummary,
  comparisonTables,
  greatestLoss,
} from "./compare/tables.js";
import { shownFigure } from "./measures.js";
import { benchmarksOf, workloadOf, workloadText } from "./planned.js";
import type { Point } from "./points.js";
import type { Curve, Report } from "./report.js";
import { hasEndedEarly } from "./state.js";
import {
  UNFINISHED,
  figureColumns,
  figuresNote,
  statusText,
  tablesOf,
} from "./tables.js";

/** A browser takes many seconds to lay out 10,000 rows, so a table shows more only when asked. */
const FIRST_ROWS = 500;

const render = template<object>(source);

/** `library` is the text of Chart.js. */
export function reportPage(
  report: Report,
  comparison: Comparison,
  library: string,
): string {
  const workloads = distinct(report.curves.flatMap(workloadsOf));
  const columns = figureColumns(report.curves.flatMap(({ points }) => points));
  const indexOf = new Map(report.curves.map((curve, index) => [curve, index]));
  const successors = new Map(
    comparison.points.map(({ sides: [old, fresh] }) => [
      old.curve,
      indexOf.get(fresh.curve),
    ]),
  );
  const losses = comparison.points.filter(
    ({ verdict }) => verdict === "worse" || verdict === "broke",
  );
  const losers = new Set(
    losses.flatMap(({ sides }) => sides.map(({ curve }) => curve)),
  );
  const fallenFrom = new Map(
    losses.map(({ sides: [old, fresh] }) => [fresh.point, old.point]),
  );
  const curves = report.curves.map((curve) => ({
    job: visible(curve.job),
    label: visible(curve.label),
    runLabel: visible(curve.runLabel),
    state: textOf(curve.run.status.state),
    hasEndedEarly: hasEndedEarly(curve.run),
    successor: successors.get(curve),
    hasLoss: losers.has(curve),
    workloads: workloadsOf(curve).map((text) => workloads.indexOf(text)),
    points: curve.points.map((point) => ({
      status: point.status,
      onFront: report.front.has(point),
      ...placeOf(point),
      fellFrom: placeOf(fallenFrom.get(point)),
      verdict: visible(statusText(point, report)),
      details: [
        ...columns.map(({ cellOf }) => cellOf(point)),
        `${point.completed ?? "-"} of ${point.requested ?? "-"}`,
      ],
    })),
  }));
  const tables = tablesOf(report, true).map((table) => ({
    ...table,
    isByJob: true,
  }));
  // What went wrong, and what changed, come before the long table of points.
  const isNews = ({ title }: { title: string }): boolean =>
    title === UNFINISHED;
  return render({
    text: htmlText,
    workloads,
    jobs: distinct(curves.map(({ job }) => job)),
    comparison: comparison.points.length > 0 && comparisonSummary(comparison),
    greatestLoss: greatestLoss(comparison),
    hasLoss: losses.length > 0,
    figuresNote: figuresNote(report.curves.flatMap(({ points }) => points)),
    tables: [
      ...tables.filter(isNews),
      ...comparisonTables(comparison),
      ...tables.filter((table) => !isNews(table)),
    ],
    indexOf,
    firstRows: FIRST_ROWS,
    warnings: report.warnings,
    data: scriptJson({
      curves,
      firstRows: FIRST_ROWS,
      workloads: workloads.map(visible),
      details: [
        ...columns.map(({ name, unit }) => (unit ? `${name} (${unit})` : name)),
        "completed",
      ],
    }),
    style: style + tablesStyle,
    library,
    script: [axes, curvesScript, details, plots, tablesScript, script]
      .map(withoutImports)
      .join(""),
  });
}

/** Where a point lies in the two plots. */
function placeOf(point: Point | undefined): object | undefined {
  return (
    point && {
      concurrency: point.concurrency,
      rate: point.rate,
      throughput: shownFigure(point, "tput_per_gpu"),
      interactivity: shownFigure(point, "median_intvty"),
      ttft: shownFigure(point, "median_ttft"),
    }
  );
}

/** The scripts become one module. */
function withoutImports(text: string): string {
  return text.replaceAll(/^import [^;]*;\n/gm, "");
}

/** A curve with no points yet stands for all that its run plans. */
function workloadsOf({ run, points: [first] }: Curve): string[] {
  const all = first
    ? [first.workload]
    : benchmarksOf(run).map((benchmark) => workloadOf(run, benchmark));
  return all.map(workloadText);
}
