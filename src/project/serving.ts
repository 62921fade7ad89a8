// `rigsmith choose --write`: the recipe that serves a job as it was measured.
import { posix } from "node:path";
import {
  DiagnosticError,
  hasErrors,
  refuse,
  type Diagnostic,
} from "../diagnostics/diagnostic.js";
import { didYouMean } from "../diagnostics/suggest.js";
import { firstFew } from "../diff/change.js";
import { compareProgram } from "../diff/command.js";
import { compareRoles } from "../diff/roles.js";
import { both, compareFields, compareMembers } from "../diff/values.js";
import { listed, visible } from "../formats/plain.js";
import { routingOf } from "../formats/stored/plan.js";
import { fieldsOf, textOf, type Fields } from "../formats/stored/values.js";
import type { Job } from "../jobs/load.js";
import type { JobPlan } from "../jobs/plan/types.js";
import { storedPlan } from "../jobs/render/plan-json.js";
import { gpuNamed } from "../models/gpus.js";
import { recipeCodes } from "../recipe/codes.js";
import type { Disk } from "../recipe/disk.js";
import { YAML_EXTENSION } from "../recipe/reader.js";
import { recipeText, type Keys } from "../recipe/write.js";
import { reportCodes } from "../runs/codes.js";
import { planProject } from "./plan.js";
import { loadSelection } from "./selection.js";
import { jobPath, tryJob, type Trial } from "./trial.js";
import {
  answerTruly,
  keepEngines,
  keepImage,
  moveToVolume,
  pointKeys,
  routerFor,
  setAt,
} from "./serving-keys.js";

export interface Winner {
  readonly job: string;
  /** The run's `plan.json`. */
  readonly plan: Fields;
  readonly replicas: number;
  /** The variables that its engines had beside the plan's, as `NAME=value`. */
  readonly unplanned: readonly string[];
  /** As the run recorded them. */
  readonly gpus: readonly string[];
  /** What it rests on, for the recipe's first lines. */
  readonly comments: readonly string[];
}

export interface Serving {
  readonly path: string;
  readonly text: string;
  /** How it differs from what was measured. */
  readonly notes: readonly string[];
  readonly warnings: readonly Diagnostic[];
}

/** Throws a `DiagnosticError` unless the recipe is valid and has the engines and the router that were measured. */
export function servingRecipe(
  disk: Disk,
  name: string,
  cluster: string,
  winner: Winner,
): Serving {
  const clusters = (disk.list("recipes/clusters") ?? []).map((file) =>
    file.replace(YAML_EXTENSION, ""),
  );
  if (!clusters.includes(cluster))
    refuse(
      recipeCodes["unknown-name"],
      "recipes/clusters",
      `there is no cluster \`${cluster}\``,
      didYouMean(cluster, clusters) ??
        `describe it in recipes/clusters/${cluster}.yaml`,
    );
  const [job, measured] = measuredJob(disk, winner);
  const keys: Keys = {
    extends: posix.basename(job.recipe.file.path),
    ...pointKeys(job),
    cluster,
    ...Object.fromEntries(
      ["benchmark", "benchmarks", "eval"]
        .filter((key) => job.recipe.has([key]))
        .map((key) => [key, null]),
    ),
    serve: {
      replicas: winner.replicas,
      ...(job.recipe.matrix && { from: winner.job }),
    },
  };
  const attempt = (): Trial => tryJob(disk, name, recipeText([], keys));
  const first = attempt();
  const [served] = first.loaded;
  if (!served) throw new DiagnosticError(...first.diagnostics);
  // What the cluster gives a job that overrides nothing.
  const bare = recipeText([], {
    cluster,
    model: { name: measured.model.name },
  });
  const [site = served] = tryJob(disk, name, bare).loaded;
  // On its own cluster, a job's `gpu` picks among the kinds that are there.
  for (const side of cluster === measured.cluster ? [served] : [site, served])
    checkGpu(winner, job, side);

  const notes = [
    ...keepImage(keys, job, served, site),
    ...keepEngines(keys, job, measured, served),
  ];
  if (winner.unplanned.length > 0)
    notes.push(
      `Its run also had ${listed(winner.unplanned)}, which no recipe sets.`,
    );
  notes.push(...answerTruly(keys, job));
  let trial = attempt();
  const [unmoved] = trial.loaded;
  if (
    unmoved &&
    trial.diagnostics.some(({ code }) => code === "no-model-volume")
  ) {
    notes.push(...moveToVolume(keys, unmoved));
    trial = attempt();
  }
  if (
    trial.diagnostics.some(({ code }) => code === "bad-router") &&
    job.frontEnd.kind === "none"
  ) {
    const kind = routerFor(job);
    setAt(keys, ["router", "kind"], kind);
    notes.push(
      `It was measured with no router, and its copies need one: ${kind}.`,
    );
    trial = attempt();
  }
  if (hasErrors(trial.diagnostics))
    throw new DiagnosticError(...trial.diagnostics);
  const comments = [...winner.comments, ...notes].map(visible);
  return {
    path: jobPath(name),
    text: recipeText(comments, keys),
    notes,
    warnings: trial.diagnostics,
  };
}

function checkGpu(
  winner: Winner,
  job: Job,
  { gpu, recipe, settings }: Job,
): void {
  if (!gpu) return;
  // The recipe may have changed since the run. Only it can be held against a GPU that is given in figures.
  const recorded = gpuNamed(gpu.name)
    ? winner.gpus.flatMap((name) => gpuNamed(name) ?? [])
    : [];
  const other = (recorded.length > 0 ? recorded : [job.gpu ?? gpu]).find(
    ({ name }) => name !== gpu.name,
  );
  if (!other) return;
  const owner = recipe.layerOf(["gpu"]) > 0 ? winner.job : settings.cluster;
  refuse(
    reportCodes["no-choice"],
    recipe.placeOf(["gpu"]),
    `\`${winner.job}\` was measured on ${other.name}, and \`${owner}\` has ${gpu.name}`,
    "measure on the GPU that will serve",
  );
}

function measuredJob(
  disk: Disk,
  { job: name, plan: stored }: Winner,
): [Job, JobPlan] {
  const project = loadSelection(disk, [name], { evenBases: true });
  const { diagnostics, jobs } = planProject(project);
  const job = project.jobs.find(({ recipe }) => recipe.name === name);
  const plan = jobs.find((own) => own.name === name);
  const hint = "restore the recipes of that run, or measure again";
  if (!job && diagnostics.every(({ code }) => code === "unknown-name"))
    refuse(
      reportCodes["no-choice"],
      textOf(stored.source) ?? "recipes",
      `the winner \`${name}\` is no job of this project`,
      `name its project with \`-C\`, or ${hint}`,
    );
  if (!job || !plan || hasErrors(diagnostics))
    throw new DiagnosticError(...diagnostics);

  const now = JSON.parse(JSON.stringify(storedPlan(plan))) as Fields;
  const differs = (section: string, key: string): string[] =>
    fieldsOf(stored[section])[key] === fieldsOf(now[section])[key]
      ? []
      : [`${section}.${key}`];
  const routing = both([stored, now], routingOf);
  const changes = [
    ...[
      ...compareRoles([stored, now]),
      ...compareMembers(
        both(routing, ({ programs }) => programs),
        (pair) => compareProgram("router", pair),
      ),
    ].map(({ scope, subject }) => `${scope} ${subject}`),
    ...differs("container", "image"),
    ...compareFields(
      "",
      both(routing, ({ settings }) => settings),
      "router.",
    ).map(({ subject }) => subject),
  ];
  if (changes.length > 0)
    refuse(
      reportCodes["no-choice"],
      plan.source,
      `\`${name}\` has changed since it was measured: ${firstFew(changes, 4)}`,
      hint,
    );
  return [job, plan];
}
