import { setTimeout as sleep } from "node:timers/promises";
import { refuse } from "../../diagnostics/diagnostic.js";
import { jsonText } from "../../formats/json.js";
import { listed } from "../../formats/plain.js";
import { reportCodes } from "../../runs/codes.js";
import { readRuns } from "../../runs/read.js";
import { isActive } from "../../runs/state.js";
import { statusRows, statusTable } from "../../runs/status.js";
import { tablesText } from "../../runs/terminal.js";
import { printDiagnostics } from "../terminal.js";

export interface StatusOptions {
  json?: boolean;
  watch?: boolean;
}

/** Each look asks Slurm's controller, which all of a cluster's users share. */
const WATCH_MS = 5000;
const CLEAR_SCREEN = "\u001b[H\u001b[2J";

export async function status(
  dirs: string[],
  { json, watch }: StatusOptions,
): Promise<void> {
  const redraws = watch && !json && process.stdout.isTTY;
  let last: string | undefined;
  for (;;) {
    const { runs, warnings } = readRuns(dirs, "states");
    const rows = statusRows(runs, Date.now() / 1000);
    // In a log, the passing of time alone is no news.
    const news = JSON.stringify(rows.map((row) => ({ ...row, seconds: 0 })));
    if (redraws) process.stdout.write(CLEAR_SCREEN);
    if (redraws || news !== last) {
      printDiagnostics(warnings);
      if (rows.length === 0) {
        const message = `found no runs in ${listed(dirs, "or")}`;
        refuse(
          reportCodes["no-results"],
          dirs[0] ?? ".",
          message,
          "name the jobs' `logs-dir`",
        );
      }
      process.stdout.write(
        json ? jsonText(rows) : tablesText([statusTable(rows)]),
      );
    }
    if (!watch || !runs.some(isActive)) return;
    last = news;
    await sleep(WATCH_MS);
  }
}
