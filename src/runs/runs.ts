// Puts each result and score together with the plan and status of its run.
import { basename, resolve } from "node:path";
import type { Fields } from "../formats/stored/values.js";
import type { Score, SideKind } from "./content.js";
import { resultOfRecord, type Folder } from "./find.js";
import { gpusInName, gpusInPlan } from "./gpus.js";
import type { PowerLog } from "./power.js";

export interface Result {
  /** As the plan, the status and the record have it. */
  readonly name: string;
  /** Undefined where the client wrote none. */
  readonly path: string | undefined;
  /** Empty where only the job can read the client's form. */
  readonly result: Fields;
  /** What the job made of it. The first two releases wrote none. */
  readonly record?: Fields;
  /** Of the run that measured it, which a resumed run did not. */
  readonly power: PowerLog;
}

export interface Run {
  readonly folder: Folder;
  readonly plan: Fields;
  /** `status.json`, or what stands for it in a run that has not started or that Slurm has lost. */
  readonly status: Fields;
  readonly record: Fields;
  readonly metadata: Fields;
  readonly results: Result[];
  /** Of all nodes. */
  readonly power: PowerLog[number][];
  /** By task and metric. Files are read in the order of their time stamps, so the latest stays. */
  readonly scores: Map<string, Score>;
  /** Once it is joined with the runs that it resumes: each of them as it was, the oldest first. */
  readonly parts?: readonly Run[];
  /** Set in the runs that a gate judges, where a planned point with no result has failed. */
  readonly mustBeWhole?: boolean;
}

/** lm-eval writes to `eval/<model>/`. */
const EVAL_DEPTH = 2;

export function gatherRuns(folders: readonly Folder[]): Run[] {
  const runs = new Map(folders.map((folder) => [folder, emptyRun(folder)]));
  const outwards = (folder: Folder | undefined): Run[] => {
    const run = folder && runs.get(folder);
    return run ? [run, ...outwards(run.folder.parent)] : [];
  };
  const files = folders.flatMap((folder) => folder.files);
  const judged = new Set(files.map(resultOfRecord));
  const byPath = new Map(files.map((file) => [resolve(file.path), file]));
  for (const own of runs.values()) {
    const around = outwards(own.folder);
    for (const file of own.folder.files) {
      const { path, content } = file;
      if (content.kind === "point") {
        const home = resolve(path, "../..");
        const { results, power } =
          around.find(({ folder }) => folder.path === home) ?? own;
        const written = byPath.get(resultOfRecord(file) ?? "");
        const all =
          written?.content.kind === "results" ? written.content.results : [];
        const { record } = content;
        // Of results that were appended to one file, the job judged the last.
        results.push({
          name: String(record.result),
          path: written?.path,
          result: all.at(-1) ?? {},
          record,
          power,
        });
      } else if (content.kind === "results" && !judged.has(resolve(path))) {
        const { results, power } = runOfResult(path, around) ?? own;
        const name = basename(path);
        results.push(
          ...content.results.map((result) => ({ name, path, result, power })),
        );
      } else if (content.kind === "power") {
        around
          .find((run) => holds(run, "plan"))
          ?.power.push(...content.samples);
      } else if (content.kind === "scores") {
        const { scores } = around.find(ownsScores) ?? own;
        for (const score of content.scores) {
          scores.set(`${score.task} ${score.metric}`, score);
        }
      }
    }
  }
  return [...runs.values()];
}

function emptyRun(folder: Folder): Run {
  const side = (kind: SideKind): Fields =>
    folder.files.flatMap(({ content }) =>
      content.kind === kind ? [content.fields] : [],
    )[0] ?? {};
  const [status, submission] = [side("status"), side("submission")];
  const isQueued = !status.state && (folder.isUnclaimed ?? submission.jobId);
  return {
    folder,
    plan: side("plan"),
    status:
      brokenStatus(folder) ??
      (isQueued ? { ...submission, state: "QUEUED" } : status),
    power: [],
    record: side("record"),
    metadata: side("metadata"),
    results: [],
    scores: new Map(),
  };
}

/** Without its verdicts, nothing that a job rejected could be told from what it passed. */
function brokenStatus(folder: Folder): Fields | undefined {
  const { files } = folder;
  const { kind } =
    files.find(({ path }) => basename(path) === "status.json")?.content ?? {};
  // A job writes its status before its record.
  const isGone = kind === undefined && holds({ folder }, "record");
  if (
    kind !== "unusable" &&
    !((kind === "foreign" || isGone) && holds({ folder }, "plan"))
  )
    return undefined;
  const reason = "status.json cannot be read, so the job's verdict is unknown";
  return { state: "LOST", isUnreadable: true, cause: { reason } };
}

function holds({ folder }: Pick<Run, "folder">, ...kinds: string[]): boolean {
  return folder.files.some(({ content }) => kinds.includes(content.kind));
}

/** A result may lie below its run's folder, unless its name says that it ran on other GPUs. */
function runOfResult(path: string, around: readonly Run[]): Run | undefined {
  const run = around.find((outer) => holds(outer, "plan", "status"));
  const named = gpusInName(path);
  const planned = named && run && gpusInPlan(run.plan);
  const isStranger =
    named && planned && JSON.stringify(named) !== JSON.stringify(planned);
  return isStranger ? undefined : run;
}

function ownsScores(run: Run, depth: number): boolean {
  return (
    holds(run, "plan", "status") ||
    (depth <= EVAL_DEPTH && holds(run, "results", "metadata"))
  );
}
