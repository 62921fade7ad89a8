// `rigsmith candidates`: the layouts of a job that are worth measuring, as a matrix for review.
import { createHash } from "node:crypto";
import {
  DiagnosticError,
  hasErrors,
  refuse,
  type Diagnostic,
} from "../../diagnostics/diagnostic.js";
import { DiagnosticLog } from "../../diagnostics/log.js";
import { didYouMean } from "../../diagnostics/suggest.js";
import { grouped, listed, plural, visible } from "../../formats/plain.js";
import { groupsOf, sum } from "../../formats/stored/lists.js";
import { jobCodes } from "../../jobs/codes.js";
import { CANDIDATES, hasNoLayout } from "../../jobs/load.js";
import type { JobPlan } from "../../jobs/plan/types.js";
import { jobSchema } from "../../jobs/schema/job.js";
import { peaksOf } from "../../models/speed/peaks.js";
import { recipeCodes } from "../../recipe/codes.js";
import type { Disk } from "../../recipe/disk.js";
import { RecipeReader, YAML_EXTENSION } from "../../recipe/reader.js";
import type { Recipe } from "../../recipe/recipe.js";
import type { Path } from "../../recipe/tree.js";
import { recipeText, type Keys } from "../../recipe/write.js";
import { workloadsOf } from "../../services/workload.js";
import { lengthsOf } from "../../workloads/plan/time.js";
import { jobFileNamed, jobPath, tryJob, type Trial } from "../trial.js";
import { allowing, pointKeys, sharedKeys } from "./keys.js";
import {
  layoutsOf,
  usualMostGpus,
  type Layout,
  type LeftOut,
  type Question,
} from "./layouts.js";

export interface CandidateOptions {
  readonly maxGpus?: number;
  /** In GPU-hours. */
  readonly budget?: number;
}

export interface Candidate {
  readonly layout: Layout;
  readonly keys: Keys;
  readonly heldGpus: number;
  /** By the estimate, or under a budget at the time limit that the job is given. */
  readonly gpuHours: number | undefined;
}

export interface Candidates {
  readonly name: string;
  readonly path: string;
  readonly text: string;
  /** The likeliest first. */
  readonly chosen: readonly Candidate[];
  /** A line for each reason. */
  readonly leftOut: readonly string[];
  /** Whether the job gives way to its candidates, and is generated no more. */
  readonly isOnlyBase: boolean;
  readonly warnings: readonly Diagnostic[];
}

const MOST = { usually: 8, inBudget: 32 };
const STAMP = /^# Written by `rigsmith candidates` \((\w+)\).*\n/;

/** Whether a file is as `candidates` wrote it, so that replacing it loses nothing. */
export function isUnedited(text: string): boolean {
  const plain = text.replaceAll("\r\n", "\n");
  return STAMP.exec(plain)?.[1] === digestOf(plain.replace(STAMP, ""));
}

function digestOf(text: string): string {
  return createHash("sha256").update(text).digest("hex").slice(0, 8);
}

/** Throws a `DiagnosticError` where there is none. */
export function findCandidates(
  disk: Disk,
  job: string,
  options: CandidateOptions,
): Candidates {
  const base = openBase(disk, job);
  const name = base.name + CANDIDATES;
  const shared = sharedKeys(base);
  const attempt = (keys: Keys): Trial =>
    tryJob(disk, name, recipeText([], keys));
  const question = questionOf(base, attempt(shared));
  const usual = usualMostGpus(question);
  if (usual === undefined)
    lacks(
      base,
      ["model"],
      "the speed of this model with these flags cannot be estimated",
      "`rigsmith fit` says what is not known of it; write the matrix by hand",
    );
  const mostGpus = options.maxGpus ?? usual;
  const { layouts, leftOut } = layoutsOf(question, mostGpus);

  const allow = allowing(
    question.job.recipe,
    "idle-gpus",
    "a layout is measured at its own size",
  );
  const matrixOf = (
    all: readonly Pick<Candidate, "layout" | "keys">[],
  ): Keys => ({
    ...shared,
    allow,
    matrix: {
      axes: {
        layout: Object.fromEntries(
          all.map(({ layout, keys }) => [layout.label, keys]),
        ),
      },
    },
  });
  const chosen: Candidate[] = [];
  const faults: Diagnostic[][] = [];
  const { budget } = options;
  const most = budget === undefined ? MOST.usually : MOST.inBudget;
  let cheapest = Infinity;
  // The estimate is least sure of one kind against the other, so they take turns.
  const queues = groupsOf(layouts, ({ parts }) => parts.length) as Layout[][];
  while (chosen.length < most && queues.some(({ length }) => length > 0)) {
    const queue = queues.shift() as Layout[];
    const layout = queue.shift();
    if (!layout) continue;
    const keys = pointKeys(question, layout);
    const {
      diagnostics,
      jobs: [plan],
    } = attempt(matrixOf([{ layout, keys }]));
    const errors = diagnostics.filter(
      ({ severity, code }) => severity === "error" || code === "slow-layout",
    );
    const candidate =
      plan && errors.length === 0 && costed(base, layout, keys, plan, budget);
    const spent = sum(chosen.map(({ gpuHours = 0 }) => gpuHours));
    if (
      candidate &&
      spent + (candidate.gpuHours ?? 0) <= (budget ?? Infinity)
    ) {
      chosen.push(candidate);
      queues.push(queue);
      continue;
    }
    queues.unshift(queue);
    if (candidate) cheapest = Math.min(cheapest, candidate.gpuHours ?? 0);
    else faults.push(errors);
    leftOut.push({
      label: layout.label,
      reason: candidate ? "past the budget" : String(errors[0]?.message),
    });
  }
  if (chosen.length === 0) {
    if (cheapest < Infinity)
      refuse(
        jobCodes["no-candidates"],
        base.file.path,
        `the cheapest layout may take ${hoursText(cheapest)}, past the budget of ${budget}`,
        "raise `--budget`, or shorten the points with `duration`",
      );
    // A role that only the matrix has repeats the mistakes of the job's own.
    const fault =
      faults.find((own) => own.every(({ file }) => file !== jobPath(name))) ??
      // This one says what would fit.
      faults.find(([first]) => first?.code === "out-of-memory") ??
      faults[0];
    if (fault) throw inUsersFiles(base, fault);
    refuseAll(base, question, leftOut, mostGpus);
  }
  for (const { label } of queues.flat())
    leftOut.push({
      label,
      reason: `less likely than the ${chosen.length} above`,
    });
  chosen.sort((a, b) => layouts.indexOf(a.layout) - layouts.indexOf(b.layout));

  const lines = [
    ...reasonLines(leftOut),
    `layouts of more than ${plural(mostGpus, "GPU")}: past --max-gpus`,
  ];
  const body = recipeText(
    [
      "The likeliest layout is first. An estimate ordered them, and only a run can tell.",
      "Left out:",
      ...lines.map((line) => `- ${visible(line)}`),
    ],
    matrixOf(chosen),
  );
  const text = `# Written by \`rigsmith candidates\` (${digestOf(body)}), which replaces this file unless it is edited.\n${body}`;
  const { diagnostics } = tryJob(disk, name, text);
  if (hasErrors(diagnostics))
    throw inUsersFiles(
      base,
      diagnostics.filter(({ severity }) => severity === "error"),
    );
  const path = jobFileNamed(disk, name) ?? jobPath(name);
  return {
    name,
    path,
    text,
    chosen,
    leftOut: lines,
    isOnlyBase: hasNoLayout(base),
    warnings: diagnostics,
  };
}

function openBase(disk: Disk, typed: string): Recipe {
  const reader = new RecipeReader(disk, new DiagnosticLog());
  const jobs = reader.list("jobs");
  const name = typed.replace(/^.*\//, "").replace(YAML_EXTENSION, "");
  const path = jobs.get(name);
  if (!path)
    refuse(
      recipeCodes["unknown-name"],
      "recipes",
      `there is no job \`${name}\``,
      didYouMean(name, jobs.keys()) ?? "name a file of recipes/jobs/",
    );
  const base = reader.open(path, jobSchema);
  if (!base) throw new DiagnosticError(...reader.log.list());
  if (base.has(["matrix"]))
    lacks(
      base,
      ["matrix"],
      `\`${name}\` is a matrix already`,
      "name a job without one",
    );
  return base;
}

/** The matrix was not written, so what the user can open is said first, and alone. */
function inUsersFiles(
  base: Recipe,
  all: readonly Diagnostic[],
): DiagnosticError {
  const matrix = jobPath(base.name + CANDIDATES);
  const own = all.filter(({ file }) => file !== matrix);
  const [first] = all;
  if (first && own.length === 0)
    lacks(
      base,
      ["model"],
      `no layout passes \`validate\`: in ${/layout=([^)]+)/.exec(first.note ?? "")?.[1] ?? "the likeliest"}, ${first.message}`,
      first.hint ?? "write the matrix by hand",
    );
  return new DiagnosticError(
    ...own.map(({ note, ...rest }) =>
      !note || note.endsWith(matrix) ? rest : { ...rest, note },
    ),
  );
}

function lacks(base: Recipe, path: Path, message: string, hint: string): never {
  return refuse(
    jobCodes["no-candidates"],
    base.placeOf(path, { key: true }),
    message,
    hint,
  );
}

function questionOf(
  base: Recipe,
  { loaded: [job], diagnostics }: Trial,
): Question {
  // The three roles together are no job. Every other mistake that needs no layout is the user's.
  const errors = diagnostics.filter(
    ({ severity, code }) =>
      severity === "error" && Object.hasOwn(recipeCodes, code),
  );
  if (!job || errors.length > 0 || job.gpusPerNode === undefined)
    throw inUsersFiles(base, errors);
  const { recipe, settings, gpu, gpusPerNode, modelConfig: config } = job;
  if (!config) {
    const unread = diagnostics.filter(
      ({ severity, code }) => severity === "error" && code !== "bad-roles",
    );
    if (base.has(["model", "config"]) && unread.length > 0)
      throw inUsersFiles(base, unread);
    lacks(
      base,
      ["model"],
      "`model.config` is missing, so nothing says what fits",
      "`rigsmith import model` writes the file",
    );
  }
  if (!gpu || !peaksOf(gpu))
    lacks(
      recipe,
      gpu ? ["gpu"] : ["cluster"],
      "the GPU has no name, so its speed is not known",
      "give the cluster one, such as `gpu: h200`",
    );
  const workloads = workloadsOf(recipe, settings).map((own) => own.settings);
  const sized = workloads.filter((own) => lengthsOf(own, "mean"));
  const main = sized.find(({ slo }) => slo) ?? sized[0];
  const lengths = main && lengthsOf(main, "mean");
  if (!main || !lengths)
    lacks(
      base,
      ["benchmark"],
      "no workload has `isl` and `osl`, from which the layouts follow",
      "add one, with an `slo` and `request-rate: search`",
    );
  return { job, config, gpu, gpusPerNode, workloads, main, lengths };
}

/** Under a budget a job gets a time limit, so that the budget holds however wrong the estimate is. */
function costed(
  base: Recipe,
  layout: Layout,
  keys: Keys,
  plan: JobPlan,
  budget: number | undefined,
): Candidate {
  const heldGpus = plan.nodes * plan.gpusPerNode;
  const { total } = plan.time;
  if (budget === undefined)
    return {
      layout,
      keys,
      heldGpus,
      gpuHours: total && (heldGpus * total) / 3600,
    };
  const own = plan.slurm.timeLimitSeconds ?? Infinity;
  // Half as long again as the estimate, and ten minutes for a slow boot. An evaluation has no estimate.
  const ample =
    total && !plan.work.eval
      ? 300 * Math.ceil((1.5 * total + 600) / 300)
      : Infinity;
  const seconds = Math.min(own, ample);
  if (seconds === Infinity)
    lacks(
      base,
      [],
      "the job's time cannot be estimated, so no budget can be kept",
      "give it a `slurm.time-limit`",
    );
  const limited =
    seconds < own
      ? { ...keys, slurm: { "time-limit": `${seconds / 60}m` } }
      : keys;
  return {
    layout,
    keys: limited,
    heldGpus,
    gpuHours: (heldGpus * seconds) / 3600,
  };
}

export function hoursText(gpuHours: number): string {
  return `${grouped(Math.ceil(gpuHours * 10 - 1e-9) / 10)} GPU-hours`;
}

function refuseAll(
  base: Recipe,
  { job, main }: Question,
  leftOut: readonly LeftOut[],
  mostGpus: number,
): never {
  const scope = `no layout of up to ${plural(mostGpus, "GPU")}`;
  const plain = leftOut.filter(({ label }) => !label.includes(" "));
  const [nearest] = plain
    .filter(({ excess }) => excess)
    .sort((a, b) => Number(a.excess?.ratio) - Number(b.excess?.ratio));
  if (!nearest?.excess)
    return lacks(
      base,
      ["model"],
      `${scope} fits: ${plain.at(-1)?.label} ${plain.at(-1)?.reason}`,
      "raise `--max-gpus`, or use a quantised model",
    );
  const path =
    workloadsOf(job.recipe, job.settings).find(
      ({ settings }) => settings === main,
    )?.path ?? [];
  return refuse(
    jobCodes["unreachable-slo"],
    base.placeOf([...path, "slo", nearest.excess.limit]),
    `${scope} can meet this target: even as ${nearest.label} and ${nearest.excess.text}`,
    "raise the limit or `--max-gpus`, or use a smaller model or a faster GPU",
  );
}

function reasonLines(leftOut: readonly LeftOut[]): string[] {
  return groupsOf(leftOut, ({ reason }) => reason).map((alike) => {
    const labels = alike
      .map(({ label }) => label)
      .sort((a, b) => a.length - b.length);
    // What rules an engine out altogether need not be said of each role.
    const own = labels.filter(
      (label) => !labels.some((other) => label.startsWith(`${other} as `)),
    );
    const named =
      own.length > 25 ? [...own.slice(0, 24), `${own.length - 24} more`] : own;
    return `${listed(named)}: ${alike[0].reason}`;
  });
}
