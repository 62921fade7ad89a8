import { refuse } from "../../diagnostics/diagnostic.js";
import { reportCodes } from "../../runs/codes.js";
import {
  compareCurves,
  latestAgainstEarlier,
} from "../../runs/compare/comparison.js";
import { MAIN_FIGURES } from "../../runs/figures.js";
import { readRuns } from "../../runs/read.js";
import { buildReport } from "../../runs/report.js";
import { reportCsv, reportJson } from "../../runs/rows.js";
import { tablesOf } from "../../runs/tables.js";
import { tablesText } from "../../runs/terminal.js";
import { writePage } from "../../runs/write-page.js";
import { listed, visible } from "../../formats/plain.js";
import { runDifferences } from "../run-differences.js";
import { settingsOf } from "../run-settings.js";
import { printDiagnostics } from "../terminal.js";

export interface ReportOptions {
  json?: boolean;
  csv?: boolean;
  html?: string;
}

export function report(dirs: string[], options: ReportOptions): void {
  const built = buildReport(readRuns(dirs, "results"));
  printDiagnostics(built.warnings);
  if (built.curves.length === 0) {
    refuse(
      reportCodes["no-results"],
      dirs[0] ?? ".",
      `found no results in ${listed(dirs, "or")}`,
      "name the logs folder, or one that holds JSON from `vllm bench serve --save-result`",
    );
  }
  if (options.html !== undefined) {
    const sides = latestAgainstEarlier(built.curves);
    writePage(options.html, {
      report: built,
      comparison: compareCurves(
        sides,
        { judged: MAIN_FIGURES },
        runDifferences,
      ),
      settingsOf,
    });
  }
  const print = options.json ? reportJson : options.csv && reportCsv;
  process.stdout.write(print ? print(built) : tablesText(tablesOf(built)));
  if (options.html) console.error(`Wrote ${visible(options.html)}.`);
}
