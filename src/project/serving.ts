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
import { compareRoles } from "../diff/roles.js";
import { hasDummyWeights } from "../engines/flags/index.js";
import { listed, visible } from "../formats/plain.js";
import { distinct } from "../formats/stored/lists.js";
import { fieldsOf, textOf, type Fields } from "../formats/stored/values.js";
import { FRONT_ENDS } from "../frontends/index.js";
import type { Job } from "../jobs/load.js";
import type { JobPlan } from "../jobs/plan/types.js";
import { storedPlan } from "../jobs/render/plan-json.js";
import { foreignKeysOf } from "../jobs/targets/kubernetes/keys.js";
import { IMAGE } from "../jobs/targets/kubernetes/schema.js";
import { recipeCodes } from "../recipe/codes.js";
import type { Disk } from "../recipe/disk.js";
import { YAML_EXTENSION } from "../recipe/reader.js";
import { mergeTrees, treeAt, type Path } from "../recipe/tree.js";
import { asTyped, recipeText, type Keys } from "../recipe/write.js";
import { reportCodes } from "../runs/codes.js";
import { planProject } from "./plan.js";
import { loadSelection } from "./selection.js";
import { jobPath, tryJob, type Trial } from "./trial.js";

export interface Winner {
  readonly job: string;
  /** The run's `plan.json`. */
  readonly plan: Fields;
  readonly replicas: number;
  /** The variables that its engines had beside the plan's, as `NAME=value`. */
  readonly unplanned: readonly string[];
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

/** Settings that name a file, relative to the recipe that has them. */
const ATTACHMENTS = [["model", "config"], ["setup-script"]];

/** Throws a `DiagnosticError` unless the recipe is valid and has the engines that were measured. */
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
  if (job.gpu && served.gpu && job.gpu.name !== served.gpu.name)
    refuse(
      reportCodes["no-choice"],
      `recipes/clusters/${cluster}.yaml`,
      `\`${winner.job}\` was measured on ${job.gpu.name}, and \`${cluster}\` has ${served.gpu.name}`,
      "measure on the GPU that will serve",
    );

  const notes = keepEngines(keys, job, measured, served);
  if (winner.unplanned.length > 0)
    notes.push(
      `Its run also had ${listed(winner.unplanned)}, which no recipe sets.`,
    );
  const dummies = job.roles.filter(hasDummyWeights);
  for (const { role } of dummies)
    setAt(keys, [role, "args", "load-format"], "auto");
  if (dummies.length > 0)
    notes.push("It was measured with random weights, and loads the model's.");
  let trial = attempt();
  const volume = served.settings.kubernetes?.["model-volume"];
  if (
    volume &&
    trial.diagnostics.some(({ code }) => code === "no-model-volume") &&
    measured.model.path.startsWith("/")
  ) {
    const path = posix.join(volume.mount, posix.basename(measured.model.path));
    setAt(keys, ["model", "path"], path);
    notes.push(`The pods' volume must have the weights at ${path}.`);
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
  const changes = [
    ...compareRoles([stored, now]).map(
      ({ scope, subject }) => `${scope} ${subject}`,
    ),
    ...differs("container", "image"),
    ...differs("router", "kind"),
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

/** What a matrix sets for this job, as keys of a recipe beside it. */
function pointKeys({ recipe }: Job): Keys {
  if (!recipe.matrix) return {};
  const tree = recipe.layers
    .slice(-Object.keys(recipe.matrix.axes).length)
    .reduce(mergeTrees);
  const keys = { matrix: null, ...(asTyped(tree) as Keys) };
  for (const path of ATTACHMENTS) {
    const file = treeAt(tree, path);
    if (
      file?.kind !== "scalar" ||
      !recipe.has(path) ||
      posix.isAbsolute(file.text)
    )
      continue;
    const inProject = posix.join(
      posix.dirname(file.place.file.path),
      file.text,
    );
    setAt(keys, path, posix.relative("recipes/jobs", inProject));
  }
  // It was the measurement's, and would end the server.
  removeAt(keys, ["slurm", "time-limit"]);
  return keys;
}

/** Pins what the other cluster would change. Returns what it cannot keep. */
function keepEngines(
  keys: Keys,
  job: Job,
  { shapes }: JobPlan,
  served: Job,
): string[] {
  if (served.target === "kubernetes") {
    for (const { path, instead } of foreignKeysOf(served.recipe).refused)
      if (!instead) removeAt(keys, path);
  }
  if (served.gpusPerNode !== job.gpusPerNode) {
    for (const { role, dp } of shapes) {
      setAt(keys, [role, "dp"], dp);
      if (job.recipe.has([role, "nodes"])) setAt(keys, [role, "nodes"], null);
    }
  }
  const notes: string[] = [];
  const [before, after] = [job, served].map(
    ({ settings }) => settings.container?.image,
  );
  const isPulled = (image = ""): boolean =>
    IMAGE.test(image) && !/\.(?:sif|sqsh|squashfs)$/.test(image);
  if (before !== after) {
    if (isPulled(before) && isPulled(after))
      setAt(keys, ["container", "image"], before);
    else
      notes.push(
        `It was measured in ${before ?? "no image"}, and is served in ${after ?? "none"}.`,
      );
  }
  const [was, is] = [job.settings.env ?? {}, served.settings.env ?? {}];
  const variables = distinct([...Object.keys(was), ...Object.keys(is)]).filter(
    (key) => JSON.stringify(was[key]) !== JSON.stringify(is[key]),
  );
  if (variables.length > 0)
    notes.push(`The two clusters differ in ${listed(variables)}.`);
  return notes;
}

/** The engine's own router, which needs no other program. */
function routerFor({ engine }: Job): string {
  return (
    FRONT_ENDS.find(({ kind }) => kind === `${engine.name}-router`)?.kind ??
    engine.defaults.router
  );
}

function setAt(keys: Keys, [key = "", ...rest]: Path, value: unknown): void {
  if (rest.length === 0) keys[key] = value;
  else setAt((keys[key] ??= {}) as Keys, rest, value);
}

function removeAt(keys: Keys, [key = "", ...rest]: Path): void {
  const inner = keys[key] as Keys | null | undefined;
  if (!inner) return;
  if (rest.length > 0) removeAt(inner, rest);
  if (rest.length === 0 || Object.keys(inner).length === 0) delete keys[key];
}
