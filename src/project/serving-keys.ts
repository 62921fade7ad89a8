// The keys that a serving recipe lays over the measured one. Each function that sets some gives notes on what differs.
import { posix } from "node:path";
import { refuse } from "../diagnostics/diagnostic.js";
import type { RoleInput } from "../engines/engine.js";
import { PLACING_VARIABLE, environmentOf } from "../engines/environment.js";
import { flagOf, hasDummyWeights } from "../engines/flags/index.js";
import { jsonFlag } from "../engines/flags/json-flag.js";
import { pullName } from "../engines/image.js";
import { filesRead, isLocalPath, isUnder } from "../engines/paths.js";
import { realSpeculation, simulationsOf } from "../engines/simulation.js";
import type { JsonMap } from "../formats/json.js";
import { listed } from "../formats/plain.js";
import { distinct } from "../formats/stored/lists.js";
import { FRONT_ENDS } from "../frontends/index.js";
import type { Job } from "../jobs/load.js";
import type { JobPlan } from "../jobs/plan/types.js";
import { OWNERS, foreignKeysOf } from "../jobs/targets/kubernetes/keys.js";
import { IMAGE } from "../jobs/targets/kubernetes/schema.js";
import { recipeCodes } from "../recipe/codes.js";
import { mergeTrees, treeAt, type Path } from "../recipe/tree.js";
import { asTyped, type Keys } from "../recipe/write.js";

/** Settings that name a file, relative to the recipe that has them. */
const ATTACHMENTS = [["model", "config"], ["setup-script"]];

/** What a matrix sets for this job, as keys of a recipe beside it. */
export function pointKeys({ recipe }: Job): Keys {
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

/** Pins the measured image where the cluster can pull it. Else it says which serves. */
export function keepImage(
  keys: Keys,
  job: Job,
  served: Job,
  site: Job,
): string[] {
  const [before, inherited, own] = [job, served, site].map(
    ({ settings }) => settings.container?.image,
  );
  const isInPods = served.target === "kubernetes";
  if (!isInPods && before === inherited) return [];
  const pulled = pullName(before);
  if (pulled && IMAGE.test(pulled) && (isInPods || pullName(own))) {
    // Each runtime has its own spelling.
    const [was, is] = [job, served].map(
      ({ settings }) => settings.container?.runtime,
    );
    const scheme = !isInPods && own?.startsWith("docker://") ? "docker://" : "";
    const image = !isInPods && was === is ? before : scheme + pulled;
    if (image !== inherited) setAt(keys, ["container", "image"], image);
    return [];
  }
  if (isInPods && own === undefined)
    refuse(
      recipeCodes["missing-key"],
      `recipes/clusters/${site.settings.cluster}.yaml`,
      `\`container.image\` is missing, and \`${job.recipe.name}\` was measured in no image that a pod can pull`,
      "add it to the cluster",
    );
  if (inherited !== own) {
    setAt(keys, ["container", "image"], own ?? null);
    // The job's release was that of its own image.
    for (const key of ["engine-version", "vllm-version"]) {
      if (served.recipe.layerOf([key]) <= 0) continue;
      const stated = treeAt(site.recipe.tree, [key]);
      keys[key] = stated ? asTyped(stated) : null;
    }
  }
  return [
    `It was measured in ${before ?? "no image"}, and is served in ${own ?? "none"}.`,
  ];
}

/** Pins what the other cluster would change. Returns what it cannot keep. */
export function keepEngines(
  keys: Keys,
  job: Job,
  { shapes }: JobPlan,
  served: Job,
): string[] {
  const placing: string[] = [];
  if (served.target === "kubernetes") {
    for (const { path, instead } of foreignKeysOf(served.recipe).refused)
      if (!instead) removeAt(keys, path);
    // A matrix's variables are written here, where they would count as this cluster's.
    for (const owner of [[], ...OWNERS.map((key) => [key])]) {
      for (const [name, { path }] of environmentOf(job.recipe, owner)) {
        if (
          job.target === "kubernetes" ||
          !PLACING_VARIABLE.test(name) ||
          job.recipe.layerOf(path) === 0
        )
          continue;
        removeAt(keys, path);
        placing.push(name);
      }
    }
  }
  if (served.gpusPerNode !== job.gpusPerNode) {
    for (const { role, dp } of shapes) {
      setAt(keys, [role, "dp"], dp);
      if (job.recipe.has([role, "nodes"])) setAt(keys, [role, "nodes"], null);
    }
  }
  const notes: string[] = [];
  if (placing.length > 0)
    notes.push(`The pods are not given its ${listed(distinct(placing))}.`);
  const [was, is] = [job.settings.env ?? {}, served.settings.env ?? {}];
  const variables = distinct([...Object.keys(was), ...Object.keys(is)]).filter(
    (key) =>
      !placing.includes(key) &&
      JSON.stringify(was[key]) !== JSON.stringify(is[key]),
  );
  if (variables.length > 0)
    notes.push(`The two clusters differ in ${listed(variables)}.`);
  return notes;
}

/** Takes out what made the answers not the model's, and says so. */
export function answerTruly(keys: Keys, job: Job): string[] {
  const notes = job.roles.flatMap((input) => {
    const simulations = simulationsOf(job.recipe, input);
    for (const { variable } of simulations) {
      if (!variable) {
        setSpeculation(keys, job, input, realSpeculation(input.flags));
        continue;
      }
      for (const path of [
        ["env", variable],
        [input.role, "env", variable],
      ])
        if (job.recipe.has(path)) setAt(keys, path, null);
    }
    return simulations.map(
      ({ what }) =>
        `It was measured with ${what}, and is served without, which may be slower.`,
    );
  });
  const dummies = job.roles.filter(hasDummyWeights);
  for (const { role } of dummies)
    setAt(keys, [role, "args", "load-format"], "auto");
  if (dummies.length > 0)
    notes.push("It was measured with random weights, and loads the model's.");
  return distinct(notes);
}

/** Looks in the pods' volume for what the measured job read elsewhere. What it cannot move stays an error. */
export function moveToVolume(keys: Keys, served: Job): string[] {
  const volume = served.settings.kubernetes?.["model-volume"];
  if (!volume) return [];
  const sources = new Map<string, string>();
  const notes: string[] = [];
  const move = (file: string, what: string): string | undefined => {
    if (!isLocalPath(file) || isUnder(volume.mount, file)) return undefined;
    const path = posix.join(volume.mount, posix.basename(file));
    if ((sources.get(path) ?? file) !== file) return undefined;
    sources.set(path, file);
    notes.push(`The pods' volume must have ${what} at ${path}.`);
    return path;
  };
  const weights = move(served.settings.model.path ?? "", "the weights");
  if (weights) setAt(keys, ["model", "path"], weights);
  for (const input of served.roles) {
    const { role, flags } = input;
    for (const { name, file } of filesRead(flags)) {
      const config = name === "speculative-config" && jsonFlag(flags, name);
      const isWhole = config || flagOf(flags, name)?.value === file;
      const path = isWhole && move(file, file);
      if (!path) continue;
      if (config)
        setSpeculation(keys, served, input, { ...config, model: path });
      else setAt(keys, [role, "args", name], path);
    }
  }
  return distinct(notes);
}

/** As text, since a map would merge with the one that it is to replace. */
function setSpeculation(
  keys: Keys,
  { recipe }: Job,
  { role }: RoleInput,
  config: JsonMap,
): void {
  const args = treeAt(recipe.tree, [role, "args"]);
  for (const key of args?.kind === "map" ? args.entries.keys() : [])
    if (/^(?:speculative.config|-?sc)(?:\.|$)/.test(key))
      setAt(keys, [role, "args", key], null);
  setAt(keys, [role, "args", "speculative-config"], JSON.stringify(config));
}

/** The engine's own router, which needs no other program. */
export function routerFor({ engine }: Job): string {
  return (
    FRONT_ENDS.find(({ kind }) => kind === `${engine.name}-router`)?.kind ??
    engine.defaults.router
  );
}

export function setAt(
  keys: Keys,
  [key = "", ...rest]: Path,
  value: unknown,
): void {
  if (rest.length === 0) keys[key] = value;
  else setAt((keys[key] ??= {}) as Keys, rest, value);
}

function removeAt(keys: Keys, [key = "", ...rest]: Path): void {
  const inner = keys[key] as Keys | null | undefined;
  if (!inner) return;
  if (rest.length > 0) removeAt(inner, rest);
  if (rest.length === 0 || Object.keys(inner).length === 0) delete keys[key];
}
