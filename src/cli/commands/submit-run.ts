import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { hasErrors, refuse } from "../../diagnostics/diagnostic.js";
import { plural } from "../../formats/plain.js";
import { distinct } from "../../formats/stored/lists.js";
import { compareOut } from "../../output/compare.js";
import { folderOf } from "../../output/files.js";
import { loadFrom } from "../../project/load.js";
import { planProject } from "../../project/plan.js";
import { renderProject } from "../../project/render.js";
import { loadSelection } from "../../project/selection.js";
import { SUBMIT_SCRIPT } from "../../project/top-level.js";
import { recipeCodes } from "../../recipe/codes.js";
import { folderDisk } from "../../recipe/disk.js";
import { reportCodes } from "../../runs/codes.js";
import { readRuns } from "../../runs/read.js";
import { jobOf } from "../../runs/state.js";
import { EXIT, printDiagnostics, tally } from "../terminal.js";

export interface SubmitOptions {
  dryRun?: boolean;
  maxRunning?: number;
  resume?: string[];
}

/** Holds `out/` to the recipes, which needs Node.js, and leaves the rest to the script that needs none. */
export function submit(
  dir: string,
  names: string[],
  sbatchArguments: string[],
  { dryRun, maxRunning, resume = [] }: SubmitOptions,
): number {
  const resumed = distinct(resume.map(jobOfRun));
  const jobs = currentJobs(dir, distinct([...names, ...resumed]));
  if (!jobs) return EXIT.errors;
  if (jobs.length === 0) {
    refuse(
      recipeCodes["unknown-name"],
      "recipes",
      "there is no job to submit",
      "a host is deployed with its own apply.sh",
    );
  }
  const words = [
    ...(dryRun ? ["--dry-run"] : []),
    ...(maxRunning ? [`--max-running=${maxRunning}`] : []),
    ...resume.map((run) => `--resume=${run}`),
    ...jobs.filter((job) => !resumed.includes(job)),
    "--",
    ...sbatchArguments,
  ];
  // The script's own text, since a user may have made the file in out/ their own.
  const { status, error } = spawnSync(
    "bash",
    ["-c", SUBMIT_SCRIPT, join(dir, "out/submit.sh"), ...words],
    {
      stdio: "inherit",
    },
  );
  if (error) throw error;
  return status ?? EXIT.errors;
}

function jobOfRun(path: string): string {
  const [run] = readRuns([path], "states").runs;
  if (run?.plan.name) return jobOf(run);
  return refuse(
    reportCodes["no-results"],
    path,
    `${path} is not a run's folder`,
    "`rigsmith status` lists them",
  );
}

/** The jobs of these names, or all. Undefined after errors in the recipes. Throws where `out/` is stale. */
function currentJobs(dir: string, names: string[]): string[] | undefined {
  const disk = folderDisk(dir);
  const plan = planProject(
    names.length > 0 ? loadSelection(disk, names) : loadFrom(disk),
  );
  printDiagnostics(plan.diagnostics);
  if (hasErrors(plan.diagnostics)) {
    console.error(`${tally(plan.diagnostics)}. Nothing was submitted.`);
    return undefined;
  }
  const chosen = new Set(plan.jobs.map(({ name }) => `jobs/${name}`));
  const stale = compareOut(
    join(dir, "out"),
    renderProject(plan),
    (path) => names.length === 0 || chosen.has(folderOf(path)),
  ).filter(({ path }) => path.startsWith("jobs/"));
  const [first] = stale;
  if (!first) {
    // The script refuses a job of Kubernetes, and says what to do with it.
    const forSlurm = plan.jobs.filter(({ kubernetes }) => !kubernetes);
    const isMeant = names.length > 0 || forSlurm.length === 0;
    return (isMeant ? plan.jobs : forSlurm).map(({ name }) => name);
  }
  const { length } = distinct(stale.map(({ path }) => folderOf(path)));
  return refuse(
    reportCodes["stale-out"],
    `out/${first.path}`,
    `out/ is stale in ${plural(length, "job")}, so nothing was submitted`,
    "run `rigsmith generate`, and review what changes",
  );
}
