import { refuse } from "../../diagnostics/diagnostic.js";
import { reportCodes } from "../../runs/codes.js";
import { findFiles } from "../../runs/find.js";
import { buildReport } from "../../runs/report.js";
import { reportCsv, reportJson } from "../../runs/rows.js";
import { reportText } from "../../runs/terminal.js";
import { writePage } from "../../runs/write-page.js";
import { listed, visible } from "../../formats/plain.js";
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
