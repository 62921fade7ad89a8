// What the page's scripts are given. Every figure and verdict is ready, so they judge nothing.
import { FORMULA } from "../../formats/csv.js";
import { visible } from "../../formats/plain.js";
import { distinct } from "../../formats/stored/lists.js";
import { textOf } from "../../formats/stored/values.js";
import { targetText, type Slo } from "../../workloads/load-schema.js";
import { sloOf, type Demand, type Ranking } from "../choose/choices.js";
import { rankingTable } from "../choose/print.js";
import type { Comparison } from "../compare/comparison.js";
import type { ComparedPoint } from "../compare/judge.js";
import {
  changeText,
  comparisonTables,
  verdictText,
} from "../compare/tables.js";
import { paretoFrontier } from "../frontier.js";
import { shownFigure } from "../measures.js";
import { benchmarksOf, workloadOf, workloadText } from "../planned.js";
import { loadText } from "../points.js";
import type { Curve, Report } from "../report.js";
import type { Run } from "../runs.js";
import { hasEndedEarly } from "../state.js";
import { figureText, type Row, type Table } from "../table.js";
import { POINTS, UNFINISHED, figuresNote, tablesOf } from "../tables.js";
import { figureWords, labelOf } from "./labels.js";
import { NEWS } from "./news.js";
import type { Replaced } from "./replaced.js";

export interface PageContent {
  readonly report: Report;
  readonly comparison?: Comparison;
  /** The curves that the user has named as old. */
  readonly baseline?: readonly Curve[];
  readonly rankings?: { all: readonly Ranking[]; demand: Demand };
  readonly settingsOf: (run: Run) => ReadonlyMap<string, string>;
}

export function pageData(
  { report, comparison, rankings, settingsOf }: PageContent,
  replaced: Replaced,
): { figuresNote: string; [key: string]: unknown } {
  const points = report.curves.flatMap((curve) => curve.points);
  const front = paretoFrontier(points.filter((p) => !replaced.points.has(p)));
  const workloads = distinct(report.curves.flatMap(workloadsOf));
  const compared = comparison?.points ?? [];
  const changeOf = new Map(
    compared.flatMap(({ sides }, index) =>
      sides.map(({ point }) => [point, index] as const),
    ),
  );
  const fallenFrom = new Map(
    compared
      .filter(({ verdict }) => verdict === "worse" || verdict === "broke")
      .map((point) => [point.sides[1].point, lossOf(point)]),
  );
  const winners = new Set(
    rankings?.all.map(({ choices }) => choices[0]?.point),
  );
  const runs = distinct(report.curves.map(({ run }) => run));
  const indexOf = new Map(report.curves.map((curve, index) => [curve, index]));
  const names = distinct(
    compared.flatMap(({ figures }) => Object.keys(figures)),
  );

  const own = tablesOf({ ...report, front }, true);
  const changes = comparison ? comparisonTables(comparison) : [];
  const tables = [
    ...(rankings?.all ?? []).map((ranking) => ({
      ...rankingTable(ranking, rankings?.demand as Demand),
      isAnswer: true,
    })),
    // What went wrong, and what changed, come before the long table of points.
    ...own.filter(({ title }) => title === UNFINISHED),
    ...changes.map((table) => ({
      ...table,
      rows: table.rows.toSorted((a, b) => turnOf(a) - turnOf(b)),
    })),
    ...own.filter(({ title }) => title !== UNFINISHED),
  ];
  return {
    figuresNote: figuresNote(points),
    formula: FORMULA.source,
    workloads: workloads.map(visible),
    curves: report.curves.map((curve) => ({
      job: visible(curve.job),
      label: visible(curve.label),
      run: runs.indexOf(curve.run),
      state: textOf(curve.run.status.state),
      hasEndedEarly: hasEndedEarly(curve.run),
      isOld: replaced.curves.has(curve),
      workloads: workloadsOf(curve).map((text) => workloads.indexOf(text)),
      target: targetOf(curve),
      // Their figures are in the table of points, whose rows are in this order.
      points: curve.points.map((point) => ({
        status: point.status,
        load: loadText(point),
        onFront: front.has(point) || undefined,
        isOld: replaced.points.has(point) || undefined,
        isWinner: winners.has(point) || undefined,
        hasMissed: point.slo?.met === false || undefined,
        fellFrom: fallenFrom.get(point),
        change: changeOf.get(point),
      })),
    })),
    compared: names.map((name) => labelOf({ name, unit: unitOf(name) })),
    changes: compared.map((point) => changeData(point, names)),
    settings: settingsData(runs.map(settingsOf)),
    pointsTable: tables.findIndex(({ title }) => title === POINTS),
    tables: tables.map((table) => tableData(table, indexOf)),
  };
}

function turnOf({ look = "" }: Row): number {
  return NEWS.includes(look) ? NEWS.indexOf(look) : NEWS.length;
}

function targetOf({ points: [first] }: Curve): object | undefined {
  const slo = first && sloOf(first);
  return slo && { ...slo, text: targetText(slo as Slo) };
}

/** Where the old point lies in the plots, and which of their figures got worse. */
function lossOf({
  sides: [{ point }],
  figures,
  verdict,
}: ComparedPoint): object {
  const plotted = ["tput_per_gpu", "median_intvty", "median_ttft"];
  return {
    conc: point.concurrency,
    rate: point.rate,
    ...Object.fromEntries(plotted.map((n) => [n, shownFigure(point, n)])),
    lost: plotted.filter(
      (n) => verdict === "broke" || figures[n]?.verdict === "worse",
    ),
  };
}

function unitOf(name: string): string | undefined {
  if (figureWords(name).unit) return undefined;
  if (/_(?:tpot|itl)$/.test(name)) return "ms";
  return /_(?:ttft|e2el)$/.test(name) ? "s" : undefined;
}

function changeData(point: ComparedPoint, names: readonly string[]): object {
  return {
    look: point.verdict,
    verdict: visible(verdictText(point)),
    figures: names.map((name) => {
      const change = point.figures[name];
      const scale = unitOf(name) === "ms" ? 1000 : 1;
      return (
        change && [
          figureText(change.old * scale),
          figureText(change.new * scale),
          changeText(change),
          change.verdict,
        ]
      );
    }),
  };
}

/** Only those in which some runs differ, each with its values and, for each run, which it has. */
function settingsData(runs: readonly ReadonlyMap<string, string>[]): object[] {
  return distinct(runs.flatMap((own) => [...own.keys()])).flatMap((name) => {
    const all = runs.map((own) => own.get(name) ?? "(unset)");
    const values = distinct(all);
    if (values.length < 2) return [];
    return {
      name: visible(name),
      values: values.map(visible),
      ofRun: all.map((value) => values.indexOf(value)),
    };
  });
}

function tableData(table: Table, indexOf: ReadonlyMap<Curve, number>): object {
  const lines = (text: string | undefined): string | undefined =>
    text?.split("\n").map(visible).join("\n");
  return {
    ...table,
    note: lines(table.note),
    columns: table.columns.map((column) => ({
      key: column.name,
      isText: column.isText,
      isLesser: table.title === POINTS && column.ifNarrow?.[0] === "away",
      ...labelOf(column),
    })),
    rows: table.rows.map((row) => ({
      cells: row.cells.map(visible),
      values: row.values?.map(
        (value) => value && Number(value.toPrecision(10)),
      ),
      gains: row.gains?.map((gain) => Math.round(gain ?? 0)),
      look: row.look,
      curves: row.curves?.map((curve) => indexOf.get(curve)),
      details: row.details?.length ? row.details.map(visible) : undefined,
      logTail: lines(row.logTail),
    })),
  };
}

/** A curve with no points yet stands for all that its run plans. */
function workloadsOf({ run, points: [first] }: Curve): string[] {
  const all = first
    ? [first.workload]
    : benchmarksOf(run).map((benchmark) => workloadOf(run, benchmark));
  return all.map(workloadText);
}
