// The rows of `rigsmith status`. Their keys in JSON are public.
import { basename } from "node:path";
import { plural } from "../formats/plain.js";
import { byName, groupsOf, sum } from "../formats/stored/lists.js";
import {
  fieldsOf,
  itemsOf,
  numberOf,
  recordsOf,
  textOf,
} from "../formats/stored/values.js";
import { loadText } from "./points.js";
import { predecessorsOf, whole } from "./resumed.js";
import type { Run } from "./runs.js";
import {
  causeOf,
  jobOf,
  logOf,
  phaseOf,
  progressOf,
  progressText,
  typedPath,
  type Progress,
} from "./state.js";
import { textColumn, type Table } from "./table.js";
import { versionsOf, type Versions } from "./versions.js";

export interface StatusRow {
  readonly job: string;
  readonly run: string;
  readonly jobId: string | null;
  readonly state: string;
  readonly phase: string | null;
  /** With those that it kept of the run that it resumes. */
  readonly points: Progress;
  readonly seconds: number | null;
  readonly cause: string | null;
  readonly log: string | null;
  /** What the job saw that distorts the figures of points that passed. */
  readonly warnings: readonly string[];
  readonly versions: Versions | null;
  readonly url: string | null;
  readonly resumes: string | null;
  readonly resumedBy: string | null;
}

/** `now` is in seconds. */
export function statusRows(all: readonly Run[], now: number): StatusRow[] {
  const runs = all.filter(({ status }) => status.state);
  const predecessors = predecessorsOf(runs);
  const successors = new Map(
    [...predecessors].map(([later, earlier]) => [earlier, later]),
  );
  const pathOf = (run: Run | undefined): string | null =>
    run ? typedPath(run.folder.path) : null;
  return runs
    .map((run): StatusRow => {
      const log = logOf(run);
      const { passed, planned } = progressOf(whole(run, predecessors));
      return {
        job: jobOf(run),
        run: typedPath(run.folder.path),
        jobId: textOf(run.status.jobId) ?? null,
        state: String(run.status.state),
        phase: phaseOf(run) ?? null,
        points: { passed, failed: progressOf(run).failed, planned },
        seconds: secondsOf(run, now),
        cause: causeOf(run) ?? null,
        log: log ? typedPath(log) : null,
        warnings: warningsOf(run),
        versions: versionsOf(run) ?? null,
        url: textOf(run.status.url) ?? null,
        resumes: pathOf(predecessors.get(run)),
        resumedBy: pathOf(successors.get(run)),
      };
    })
    .sort((a, b) => byName(a.job, b.job) || byName(a.run, b.run));
}

function warningsOf({ status }: Run): string[] {
  return recordsOf(status.points).flatMap(
    ({ concurrency, requestRate, workload, repeat, flags }) => {
      const place = [
        `at ${loadText({ concurrency: numberOf(concurrency), rate: numberOf(requestRate) })}`,
        textOf(workload) && `of ${textOf(workload)}`,
        numberOf(repeat) && `(repeat ${Number(repeat)})`,
      ]
        .filter(Boolean)
        .join(" ");
      return itemsOf(flags).map((flag) => `${place}, ${String(flag)}`);
    },
  );
}

function secondsOf({ status }: Run, now: number): number | null {
  const started = Date.parse(String(status.startedAt)) / 1000;
  if (status.state === "RUNNING" && started)
    return Math.max(0, Math.round(now - started));
  const phases = Object.values(fieldsOf(status.phaseSeconds)).flatMap(
    (spent) => numberOf(spent) ?? [],
  );
  return phases.length > 0 ? Math.round(sum(phases)) : null;
}

export function statusTable(rows: readonly StatusRow[]): Table {
  const counts = groupsOf(rows, ({ state }) => state).map(
    (alike) => `${alike.length} ${alike[0].state.toLowerCase()}`,
  );
  return {
    title: "Runs",
    columns: [
      ...["job", "id", "state", "phase", "points"].map(textColumn),
      { name: "time" },
      textColumn("run"),
    ],
    rows: rows.map((row) => ({
      cells: [
        row.job,
        row.jobId ?? "-",
        row.state,
        row.phase ?? "-",
        progressText(row.points),
        clockText(row.seconds),
        row.run,
      ],
      details: [
        row.cause && `cause: ${row.cause}`,
        row.log && `log: ${row.log}`,
        row.warnings[0] && `warning: ${row.warnings[0]}`,
        row.warnings.length > 1 &&
          `${plural(row.warnings.length - 1, "more warning")}: see \`rigsmith report\``,
        row.state === "RUNNING" && row.url && `serves at ${row.url}`,
        row.resumedBy && `resumed by ${basename(row.resumedBy)}`,
      ].flatMap((line) => line || []),
    })),
    note: `${plural(rows.length, "run")}: ${counts.join(", ")}.`,
  };
}

function clockText(seconds: number | null): string {
  if (seconds === null) return "-";
  const rest = [Math.floor(seconds / 60) % 60, seconds % 60].map((part) =>
    `${part}`.padStart(2, "0"),
  );
  return [Math.floor(seconds / 3600), ...rest].join(":");
}
