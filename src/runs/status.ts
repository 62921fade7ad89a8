// The rows of `rigsmith status`. Their keys in JSON are public.
import { basename } from "node:path";
import { bashWord } from "../formats/bash.js";
import { plural } from "../formats/plain.js";
import { byName, groupsOf } from "../formats/stored/lists.js";
import {
  itemsOf,
  numberOf,
  recordsOf,
  textOf,
  type Fields,
} from "../formats/stored/values.js";
import { JOB } from "./columns.js";
import { benchmarksOf } from "./planned.js";
import { loadText } from "./points.js";
import { missingPartOf, predecessorsOf, whole } from "./resumed.js";
import type { Run } from "./runs.js";
import {
  causeOf,
  hasEndedEarly,
  isActive,
  jobOf,
  logOf,
  phaseOf,
  phaseSecondsOf,
  progressOf,
  progressText,
  typedPath,
  type Progress,
} from "./state.js";
import { longColumns, textColumn, type Table } from "./table.js";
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
  /** Those that have ended, as status.json has them. */
  readonly searches: readonly Fields[];
  readonly versions: Versions | null;
  readonly url: string | null;
  readonly resumes: string | null;
  readonly resumedBy: string | null;
  readonly resumeCommand: string | null;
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
      const joined = whole(run, predecessors);
      const { passed, planned } = progressOf(joined);
      const earlier = missingPartOf(joined);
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
        warnings: [
          ...(earlier
            ? [`the run that it resumes is gone, with its points: ${earlier}`]
            : []),
          ...warningsOf(run),
        ],
        searches: recordsOf(run.status.searches),
        versions: versionsOf(run) ?? null,
        url: textOf(run.status.url) ?? null,
        resumes: pathOf(predecessors.get(run)),
        resumedBy: pathOf(successors.get(run)),
        resumeCommand: successors.has(run) ? null : resumeCommandOf(run),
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

function resumeCommandOf(run: Run): string | null {
  const { plan, status, folder } = run;
  const hasSteps = benchmarksOf(run).length > 0 || plan.eval;
  const isOutOfTime =
    !isActive(run) &&
    recordsOf(status.searches).some(({ state }) => state === "out-of-time");
  if (
    !hasSteps ||
    !(hasEndedEarly(run) || isOutOfTime) ||
    folder.isUnclaimed ||
    status.isUnreadable ||
    plan.rehearsal
  )
    return null;
  const program = status.jobId
    ? "rigsmith submit"
    : bashWord(`out/jobs/${jobOf(run)}/run.sh`);
  return `${program} --resume ${bashWord(typedPath(folder.path))}`;
}

function secondsOf(run: Run, now: number): number | null {
  const started = Date.parse(String(run.status.startedAt)) / 1000;
  const seconds =
    run.status.state === "RUNNING" && started
      ? Math.max(0, now - started)
      : phaseSecondsOf(run);
  return seconds === undefined ? null : Math.round(seconds);
}

export function statusTable(rows: readonly StatusRow[]): Table {
  const counts = groupsOf(rows, ({ state }) => state).map(
    (alike) => `${alike.length} ${alike[0].state.toLowerCase()}`,
  );
  return {
    title: "Runs",
    columns: [
      JOB,
      ...["id", "state"].map(textColumn),
      { ...textColumn("phase"), ifNarrow: ["below", 6] },
      textColumn("points"),
      { name: "time" },
      ...longColumns("run"),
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
        ...row.searches.map(searchText),
        row.warnings[0] && `warning: ${row.warnings[0]}`,
        row.warnings.length > 1 &&
          `${plural(row.warnings.length - 1, "more warning")}: see \`rigsmith report\``,
        row.state === "RUNNING" && row.url && `serves at ${row.url}`,
        row.resumedBy && `resumed by ${basename(row.resumedBy)}`,
      ].flatMap((line) => line || []),
      command: row.resumeCommand ? `resume: ${row.resumeCommand}` : undefined,
    })),
    note: `${plural(rows.length, "run")}: ${counts.join(", ")}.`,
  };
}

function searchText({ workload, over, state, answer, sure }: Fields): string {
  const load = numberOf(answer);
  const found = load
    ? `${loadText(over === "concurrency" ? { concurrency: load } : { concurrency: undefined, rate: load })} meets the target${sure ? "" : ", though not surely"}`
    : "no load was shown to meet the target";
  const end = { "out-of-time": "; it ran out of time", failed: "; it failed" }[
    String(state)
  ];
  return `search${textOf(workload) ? ` of ${textOf(workload)}` : ""}: ${found}${end ?? ""}`;
}

function clockText(seconds: number | null): string {
  if (seconds === null) return "-";
  const rest = [Math.floor(seconds / 60) % 60, seconds % 60].map((part) =>
    `${part}`.padStart(2, "0"),
  );
  return [Math.floor(seconds / 3600), ...rest].join(":");
}
