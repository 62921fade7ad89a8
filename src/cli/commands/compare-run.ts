import type { Command } from "commander";
import { refuse } from "../../diagnostics/diagnostic.js";
import { didYouMean } from "../../diagnostics/suggest.js";
import { visible } from "../../formats/plain.js";
import { reportCodes } from "../../runs/codes.js";
import { compareCurves } from "../../runs/compare/comparison.js";
import { passes } from "../../runs/compare/gate.js";
import type { Sides } from "../../runs/compare/match.js";
import {
  comparisonJson,
  comparisonMarkdown,
  comparisonText,
} from "../../runs/compare/print.js";
import { MAIN_FIGURES } from "../../runs/figures.js";
import { readRuns, type Read } from "../../runs/read.js";
import { buildReport, type Curve } from "../../runs/report.js";
import { figureNames } from "../../runs/rows.js";
import { writePage } from "../../runs/write-page.js";
import { runDifferences } from "../run-differences.js";
import { settingsOf } from "../run-settings.js";
import { EXIT, printDiagnostics } from "../terminal.js";

export interface CompareOptions {
  maxRegression?: number;
  judge?: string;
  json?: boolean;
  markdown?: boolean;
  html?: string;
}

export function compare(
  dirs: Sides<string>,
  options: CompareOptions,
  command: Command,
): number {
  const old = readRuns([dirs[0]], "results");
  const read = readRuns([dirs[1]], "results");
  // A job's folder in out/ has a plan too, and is no run.
  const runs = read.runs.map((run) => ({
    ...run,
    mustBeWhole: Boolean(run.status.state) || run.results.length > 0,
  }));
  const fresh = { ...read, runs };
  const report = buildReport(old, fresh);
  const rules = {
    judged: judgedOf(options, report.curves, command),
    limit: options.maxRegression,
  };
  printDiagnostics(report.warnings);
  const newCurves = curvesOf(dirs[1], fresh, report.curves);
  // OLD may be a folder that holds the new runs too.
  const newPaths = new Set(newCurves.map(({ run }) => run.folder.path));
  const all = curvesOf(dirs[0], old, report.curves);
  const others = all.filter(({ run }) => !newPaths.has(run.folder.path));
  const comparison = compareCurves(
    [others.length > 0 ? others : all, newCurves],
    rules,
    runDifferences,
  );

  if (options.html !== undefined)
    writePage(options.html, {
      report,
      comparison,
      baseline: others,
      settingsOf,
    });
  const print = options.json
    ? comparisonJson
    : options.markdown
      ? comparisonMarkdown
      : comparisonText;
  process.stdout.write(print(comparison));
  if (options.html) console.error(`Wrote ${visible(options.html)}.`);
  if (comparison.points.length + comparison.scores.length === 0) {
    refuse(
      reportCodes["no-common-points"],
      dirs[1],
      `no point of ${dirs[1]} is also in ${dirs[0]}`,
      "points match by job, lengths and load. To compare two jobs, name a folder of each",
    );
  }
  return passes(comparison) ? EXIT.fine : EXIT.errors;
}

function judgedOf(
  { judge }: CompareOptions,
  curves: readonly Curve[],
  command: Command,
): string[] {
  if (judge === undefined) return MAIN_FIGURES;
  const names = judge.trim().split(/[\s,]+/);
  const known = figureNames(curves.flatMap(({ points }) => points));
  const unknown = names.find((name) => !known.includes(name));
  if (unknown === undefined) return names;
  command.error(
    `error: these runs have no figure \`${visible(unknown)}\` to judge; ${didYouMean(unknown, known)}`,
  );
}

function curvesOf(
  dir: string,
  { runs }: Read,
  curves: readonly Curve[],
): Curve[] {
  const folders = new Set(runs.map(({ folder }) => folder));
  const own = curves.filter(({ run }) => folders.has(run.folder));
  if (own.length > 0) return own;
  return refuse(
    reportCodes["no-results"],
    dir,
    `found no results in ${dir}`,
    "name a run's folder, or one above it",
  );
}
