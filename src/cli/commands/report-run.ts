import { refuse } from "../../diagnostics/diagnostic.js";
import { reportCodes } from "../../report/codes.js";
import { findFiles } from "../../report/find.js";
import { buildReport } from "../../report/report.js";
import { reportCsv, reportJson } from "../../report/rows.js";
import { reportText } from "../../report/terminal.js";
import { writePage } from "../../report/write-page.js";
import { listed, visible } from "../../text/plain.js";
import { printDiagnostics } from "../terminal.js";

export interface ReportOptions {
  json?: boolean;
  csv?: boolean;
  html?: string;
}

export function report(dirs: string[], options: ReportOptions): void {
  const built = buildReport(findFiles(dirs));
  printDiagnostics(built.warnings);
  if (built.curves.length === 0) {
    refuse(
      reportCodes["no-results"],
      dirs[0] ?? ".",
      `found no results in ${listed(dirs, "or")}`,
      "name the logs folder, or one that holds JSON from `vllm bench serve --save-result`",
    );
  }
  if (options.html !== undefined) writePage(options.html, built);
  const print = options.json
    ? reportJson
    : options.csv
      ? reportCsv
      : reportText;
  process.stdout.write(print(built));
  if (options.html) console.error(`Wrote ${visible(options.html)}.`);
}
