// Asks Slurm about the runs whose own files say that they have not ended.
import { spawnSync } from "node:child_process";
import { realpathSync } from "node:fs";
import { diagnose, type Diagnostic } from "../diagnostics/diagnostic.js";
import { textOf, type Fields } from "../formats/stored/values.js";
import { reportCodes } from "./codes.js";
import { endedMeanwhile } from "./find.js";
import type { Run } from "./runs.js";
import { isActive } from "./state.js";

interface Entry {
  readonly id: string;
  readonly state: string;
  readonly reason: string;
  readonly folder: string;
}

const WAITING = /^(?:PENDING|REQUEUE|RESV_DEL_HOLD|SPECIAL_EXIT)/;
const ENDED =
  /^(?:BOOT_FAIL|CANCELLED|COMPLETED|DEADLINE|FAILED|NODE_FAIL|OUT_OF_MEMORY|PREEMPTED|TIMEOUT)/;

/** Without `squeue`, the runs stay as their files have them. */
export function withSlurmsWord(runs: Run[]): {
  runs: Run[];
  warnings: Diagnostic[];
} {
  const first = runs.find(isSlurms);
  if (!first) return { runs, warnings: [] };
  const { error, status, stdout, stderr } = spawnSync(
    "squeue",
    ["--noheader", "--all", "--states=all", "--format=%i|%T|%r|%Z"],
    {
      encoding: "utf8",
      timeout: 60_000,
      maxBuffer: 2 ** 28,
      env: withoutFilters(process.env),
    },
  );
  if (error && "code" in error && error.code === "ENOENT")
    return { runs, warnings: [] };
  if (status !== 0) {
    const message = `squeue failed, so runs are shown as their files have them: ${error?.message ?? stderr.trim().split("\n").at(-1)}`;
    return {
      runs,
      warnings: [diagnose(reportCodes["no-queue"], first.folder.path, message)],
    };
  }
  const entries = stdout.split("\n").map(entryOf);
  const byId = new Map(entries.map((entry) => [entry.id, entry]));
  // The first release kept no id until a job started.
  const entryFor = ({ status: { jobId }, folder }: Run): Entry | undefined => {
    if (typeof jobId === "string") return byId.get(jobId);
    const real = realpathSync(folder.path);
    return entries.find((entry) => entry.folder === real);
  };
  return {
    runs: runs.map((run) =>
      isSlurms(run) ? { ...run, status: statusOf(run, entryFor(run)) } : run,
    ),
    warnings: [],
  };
}

function isSlurms(run: Run): boolean {
  return (
    isActive(run) &&
    (run.status.state === "QUEUED" || textOf(run.status.jobId) !== undefined)
  );
}

/** A variable such as `SQUEUE_PARTITION` would hide jobs, which would then look lost. */
function withoutFilters(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  return Object.fromEntries(
    Object.entries(env).filter(([name]) => !name.startsWith("SQUEUE_")),
  );
}

function entryOf(line: string): Entry {
  const [id = "", state = "", reason = "", ...folder] = line.trim().split("|");
  return { id, state, reason, folder: folder.join("|") };
}

function statusOf(run: Run, entry: Entry | undefined): Fields {
  const known: Fields = { ...run.status, jobId: run.status.jobId ?? entry?.id };
  const { state = "", reason = "None" } = entry ?? {};
  const isWaiting = WAITING.test(state);
  if (isWaiting && known.state === "QUEUED") {
    return { ...known, waitsFor: reason === "None" ? undefined : reason };
  }
  if (entry && !isWaiting && !ENDED.test(state))
    return { ...known, state: "RUNNING" };
  const latest = endedMeanwhile(run.folder);
  if (latest) return latest;
  const word = isWaiting
    ? "Slurm put the job back in the queue, and it will get a new folder"
    : entry
      ? `the job ended as ${state}, and the run wrote no verdict`
      : "Slurm no longer knows the job, and the run wrote no verdict";
  return {
    ...known,
    state: /^(?:CANCELLED|TIMEOUT|FAILED)/.exec(state)?.[0] ?? "LOST",
    cause: { program: "slurm", reason: word },
  };
}
