import { diagnose } from "../diagnostics/diagnostic.js";
import { didYouMean } from "../diagnostics/suggest.js";
import { recipeCodes } from "../recipe/codes.js";
import { LIMITS } from "../recipe/limits.js";
import type { RecipeReader } from "../recipe/reader.js";
import { Recipe } from "../recipe/recipe.js";
import {
  treeAt,
  childOf,
  filterKeys,
  isNull,
  type MapTree,
  type Path,
} from "../recipe/tree.js";
import { readRecipe } from "../recipe/validate.js";
import { grouped } from "../formats/plain.js";
import { readImage } from "../engines/image.js";
import { ROLES, type Role, type RoleSettings } from "../engines/role.js";
import type { RoutedJob } from "../frontends/frontend.js";
import { routerFlagsOf } from "../frontends/flags.js";
import { isDense, loadModelConfig } from "../models/config.js";
import { expandMatrix } from "./matrix.js";
import { clusterSchema, siteKeys } from "./schema/cluster.js";
import { jobSchema, type JobSettings } from "./schema/job.js";
import { podLayers, podSettings } from "./targets/kubernetes/keys.js";
import {
  engineAndRouterOf,
  type EngineAndRouter,
} from "./engine-and-router.js";

/** One job, or one point of a matrix, with all that it needs from other files. */
export interface Job extends RoutedJob<JobSettings>, EngineAndRouter {
  readonly settings: JobSettings;
  /** What runs it. */
  readonly target: "slurm" | "kubernetes";
  /** Undefined after a reported fault in the cluster. */
  /** Those that were written for another cluster, and are not in `recipe`. */
  readonly leftOutVariables: readonly Path[];
  readonly gpusPerNode: number | undefined;
  readonly setupScript: { path: string; text: string } | undefined;
}

interface Cluster {
  readonly target: Job["target"];
  readonly gpusPerNode: number | undefined;
  readonly inherited: MapTree;
}

/** By name. A cluster that could not be read is there, but undefined. */
type Clusters = Map<string, Cluster | undefined>;

/** Ends the name of the matrix that `rigsmith candidates` writes for a job. */
export const CANDIDATES = "-candidates";

// These let the rest of a job be checked when its cluster or model is at fault.
const STAND_INS = { cluster: "unknown", model: { name: "unknown" } };

/** The jobs of `recipes`, or else all of the project's. */
export function loadJobs(reader: RecipeReader, recipes?: Recipe[]): Job[] {
  const clusters: Clusters = new Map();
  for (const [name, path] of reader.list("clusters")) {
    clusters.set(name, loadCluster(reader, path));
  }
  return (recipes ?? openJobs(reader)).flatMap((own) => {
    const cluster = clusterOf(own, clusters);
    const target = cluster?.target ?? "slurm";
    const { layers: above, leftOut } =
      target === "kubernetes"
        ? podLayers(own.layers)
        : { layers: own.layers, leftOut: [] };
    const layers = cluster ? [cluster.inherited, ...above] : above;
    const recipe = new Recipe(own.name, own.file, layers, own.log, own.note);
    recipe.matrix = own.matrix;
    const read = readRecipe(recipe, jobSchema, STAND_INS);
    if (!read) return [];
    const inPods = target === "kubernetes" ? podSettings(read) : undefined;
    const { engine, frontEnd, settings } = engineAndRouterOf(
      recipe,
      inPods ?? read,
    );
    const { runtime, image } = settings.container ?? {};
    const engineVersion =
      settings["engine-version"] ??
      engine.versionOf(settings, runtime === "none" ? undefined : image);
    const wrapper = frontEnd.wrapper?.(engine.name, settings["router-version"]);
    // A setup script may patch the engine, and no stock image has a wrapper.
    const isUnchanged =
      runtime !== "none" && !wrapper && !settings["setup-script"];
    const build = {
      version: engineVersion,
      stock: isUnchanged ? readImage(image)?.stock : undefined,
    };
    const modelConfig = loadModelConfig(reader, recipe, ["model", "config"]);
    const roles = ROLES.flatMap((role) => {
      const given = settings[role];
      if (!given) return [];
      const expertParallel = recipe.has([role, "enable-expert-parallel"])
        ? given["enable-expert-parallel"]
        : !(modelConfig && isDense(modelConfig));
      const input = {
        role,
        settings: {
          ...given,
          "enable-expert-parallel": expertParallel,
          args: flagsIn(recipe, role, given),
        },
      };
      return {
        ...input,
        flags: engine.readFlags(reader, recipe, input, build, wrapper),
      };
    });
    return {
      recipe,
      settings,
      engine,
      engineVersion,
      roles,
      frontEnd,
      target,
      leftOutVariables: leftOut,
      pods: inPods && {
        drainSeconds: Math.ceil(inPods.kubernetes["drain-timeout"]),
      },
      routerFlags: routerFlagsOf(recipe, frontEnd, settings),
      gpusPerNode: cluster?.gpusPerNode,
      gpu: settings.gpu,
      modelConfig,
      setupScript: reader.attachment(recipe, ["setup-script"]),
    };
  });
}

/** `args` without the role's own keys, which would pass as unknown flags when indented too far. */
function flagsIn(
  recipe: Recipe,
  role: Role,
  { args = {} }: RoleSettings,
): RoleSettings["args"] {
  const flags = { ...args };
  for (const key of [
    "workers",
    "spread",
    "kv-role",
    "dp-attention",
    "args",
    "extra-args",
    "env",
  ]) {
    if (!(key in flags)) continue;
    delete flags[key];
    recipe.discard([role, key]);
    recipe.report(
      recipeCodes["unknown-key"],
      [role, "args", key],
      `\`${key}\` is a key of the role, not a flag of its engine`,
      `move it to \`${role}.${key}\``,
      { key: true },
    );
  }
  return flags;
}

function loadCluster(reader: RecipeReader, path: string): Cluster | undefined {
  const recipe = reader.open(path, clusterSchema);
  if (!recipe) return undefined;
  const settings = readRecipe(recipe, clusterSchema, { "gpus-per-node": 1 });
  const isSized = recipe.isValid(["gpus-per-node"]);
  return {
    target: recipe.has(["kubernetes"]) ? "kubernetes" : "slurm",
    gpusPerNode: isSized ? settings?.["gpus-per-node"] : undefined,
    inherited: filterKeys(recipe.tree, (k) => k in siteKeys || k === "allow"),
  };
}

/** Such a job is only the base of its candidates, once they are written. Its roles may hold their flags and variables. */
export function hasNoLayout(recipe: Recipe): boolean {
  return (
    !recipe.has(["matrix"]) &&
    ROLES.filter((role) => recipe.has([role])).every((role) => {
      const tree = treeAt(recipe.tree, [role]);
      const keys = tree?.kind === "map" ? [...tree.entries.keys()] : [];
      return (
        keys.length > 0 &&
        keys.every((key) => ["args", "extra-args", "env"].includes(key))
      );
    })
  );
}

/** Every job's recipe, with matrices expanded. None where there are too many to plan. */
function openJobs(reader: RecipeReader): Recipe[] {
  const named = reader.list("jobs");
  const paths = [...named.values()];
  const recipes = new Map<string, Recipe>();
  let counted = paths.length;
  for (const path of paths) {
    const recipe = counted <= LIMITS.jobs && reader.open(path, jobSchema);
    const isBase =
      recipe && named.has(recipe.name + CANDIDATES) && hasNoLayout(recipe);
    const points = recipe && !isBase ? expandMatrix(recipe) : [];
    counted += Math.max(0, points.length - 1);
    if (counted > LIMITS.jobs) {
      const message = `the project has at least ${grouped(counted)} jobs, past the limit of ${grouped(LIMITS.jobs)}`;
      const hint = "split it into several projects";
      reader.log.add(diagnose(recipeCodes["over-limit"], path, message, hint));
      return [];
    }
    for (const point of points) {
      const twin = recipes.get(point.name.toLowerCase());
      if (twin) reportTwins(point, twin);
      else recipes.set(point.name.toLowerCase(), point);
    }
  }
  return [...recipes.values()];
}

function reportTwins(recipe: Recipe, twin: Recipe): void {
  recipe.report(
    recipeCodes["duplicate-name"],
    [],
    `${twin.file.path} already makes a job named \`${twin.name}\``,
    "rename one of the files, or list each value of an axis once",
  );
}

function clusterOf(recipe: Recipe, clusters: Clusters): Cluster | undefined {
  const name = childOf(recipe.tree, "cluster");
  // The schema reports a name that is missing or no text.
  if (name?.kind !== "scalar" || isNull(name)) return undefined;
  if (!clusters.has(name.text)) {
    recipe.report(
      recipeCodes["unknown-name"],
      ["cluster"],
      `there is no cluster \`${name.text}\``,
      didYouMean(name.text, clusters.keys()) ??
        `describe it in recipes/clusters/${name.text}.yaml`,
    );
  }
  return clusters.get(name.text);
}
