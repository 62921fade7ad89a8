// The page: one file that holds its data, its style and its plotting library.
// oxlint-disable-next-line import/default -- `?raw` gives the text, not the module
import axes from "../../templates/report/axes.js?raw";
import style from "../../templates/report/page.css?raw";
import source from "../../templates/report/page.html.eta?raw";
import script from "../../templates/report/page.js?raw";
import { distinct } from "../formats/stored/lists.js";
import { htmlText, scriptJson } from "../formats/html.js";
import { plural, visible } from "../formats/plain.js";
import { template } from "../formats/template.js";
import { gpusText } from "./gpus.js";
import type { Point } from "./points.js";
import type { Report } from "./report.js";
import {
  FIGURE_COLUMNS,
  figureText,
  statusText,
  tablesOf,
  workloadText,
} from "./tables.js";

const render = template<object>(source);

/** `library` is the text of Chart.js. */
export function reportPage(report: Report, library: string): string {
  const points = report.curves.flatMap((curve) => curve.points);
  const workloads = distinct(points.map((p) => workloadText(p.workload)));
  const curves = report.curves.map((curve) => ({
    label: visible(curve.label),
    workload: curve.points[0]
      ? workloads.indexOf(workloadText(curve.points[0].workload))
      : null,
    points: curve.points.map((point) => plotted(point, report)),
  }));
  return render({
    text: htmlText,
    summary: summaryOf(report, points),
    workloads,
    tables: tablesOf(report),
    indexOf: new Map(report.curves.map((curve, index) => [curve, index])),
    front: report.front,
    warnings: report.warnings,
    data: scriptJson(curves),
    style,
    library,
    script: axes + script,
  });
}

function summaryOf({ curves, front }: Report, points: Point[]): string {
  const faults = ["partial", "failed"].flatMap((status) => {
    const { length } = points.filter((point) => point.status === status);
    return length > 0 ? [`${length} ${status}`] : [];
  });
  return [
    plural(distinct(curves.map(({ job }) => job)).length, "job"),
    plural(points.length, "point"),
    `${front.size} on the front`,
    ...faults,
  ].join(" · ");
}

function plotted(point: Point, report: Report): object {
  const { figures } = point;
  return {
    status: point.status,
    onFront: report.front.has(point),
    concurrency: point.concurrency,
    throughput: figures.tput_per_gpu,
    interactivity: figures.median_intvty,
    ttft: figures.median_ttft,
    verdict: visible(statusText(point, report)),
    details: [
      ["concurrency", String(point.concurrency ?? "-")],
      ["gpus", gpusText(point.gpus)],
      ...FIGURE_COLUMNS.map(({ name, unit }) => [
        `${name} (${unit})`,
        figureText(figures[name]),
      ]),
      ["completed", `${point.completed ?? "-"} of ${point.requested ?? "-"}`],
    ],
    workload: visible(workloadText(point.workload)),
  };
}
