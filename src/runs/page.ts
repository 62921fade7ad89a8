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
import { comparisonSummary, comparisonTables } from "./compare/tables.js";
import { benchmarksOf, workloadOf, workloadText } from "./planned.js";
import type { Curve, Report } from "./report.js";
import { hasEndedEarly } from "./state.js";
import { figureColumns, statusText, tablesOf } from "./tables.js";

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
  const curves = report.curves.map((curve) => ({
    job: visible(curve.job),
    label: visible(curve.label),
    runLabel: visible(curve.runLabel),
    state: textOf(curve.run.status.state),
    hasEndedEarly: hasEndedEarly(curve.run),
    successor: successors.get(curve),
    workloads: workloadsOf(curve).map((text) => workloads.indexOf(text)),
    points: curve.points.map((point) => ({
      status: point.status,
      onFront: report.front.has(point),
      concurrency: point.concurrency,
      throughput: point.figures.tput_per_gpu,
      interactivity: point.figures.median_intvty,
      ttft: point.figures.median_ttft,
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
  const isNews = ({ rows }: (typeof tables)[number]): boolean =>
    rows[0]?.details !== undefined;
  return render({
    text: htmlText,
    workloads,
    jobs: distinct(curves.map(({ job }) => job)),
    comparison: comparison.points.length > 0 && comparisonSummary(comparison),
    hasLoss: comparison.points.some(
      ({ verdict }) => verdict === "worse" || verdict === "broke",
    ),
    tables: [
      ...tables.filter(isNews),
      ...comparisonTables(comparison),
      ...tables.filter((table) => !isNews(table)),
    ],
    indexOf,
    warnings: report.warnings,
    data: scriptJson({
      curves,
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
