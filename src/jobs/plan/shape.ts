import { recipeCodes } from "../../recipe/codes.js";
import { LIMITS } from "../../recipe/limits.js";
import type { Recipe } from "../../recipe/recipe.js";
import type { Path } from "../../recipe/tree.js";
import { grouped, plural } from "../../formats/plain.js";
import { jobCodes } from "../codes.js";
import type { Role, RoleSettings } from "../schema/role.js";
import type { EngineShape } from "./types.js";

/** A role's engines, and the nodes that it asks for. */
export interface RoleDemand {
  readonly shape: EngineShape;
  readonly nodes: number;
  readonly spread: boolean;
}

const SIZE_KEYS = [
  "nodes",
  "workers",
  "tp",
  "pp",
  "dp",
  "enable-expert-parallel",
];

/** Sizes a role's engines. Undefined after a reported fault. */
export function sizeRole(
  recipe: Recipe,
  role: Role,
  settings: RoleSettings,
  gpusPerNode: number,
): RoleDemand | undefined {
  if (!recipe.isSound(...SIZE_KEYS.map((key) => [role, key]))) return undefined;
  const { workers, tp, pp, spread } = settings;
  const expertParallel = settings["enable-expert-parallel"];
  const dp =
    settings.dp ?? (expertParallel ? fillingDp(settings, gpusPerNode) : 1);
  const gpus = tp * pp * dp;
  const span = Math.ceil(gpus / gpusPerNode);
  const shape = { role, workers, tp, pp, dp, expertParallel, gpus, span };
  const nodes = settings.nodes ?? fewestNodes(workers, gpus, gpusPerNode);

  // Too few GPUs is the plainer cause; with enough of them, an uneven span is.
  const isShort = workers * gpus > nodes * gpusPerNode;
  const isValid =
    withinLimits(recipe, shape, nodes) &&
    (isShort || spansEvenly(recipe, shape, gpusPerNode)) &&
    fits(recipe, shape, nodes, gpusPerNode);
  return isValid ? { shape, nodes, spread } : undefined;
}

/** `8 GPUs (tp 2 × pp 1 × dp 4)`. */
export function engineSize({ gpus, tp, pp, dp }: EngineShape): string {
  return `${plural(gpus, "GPU")} (tp ${tp} × pp ${pp} × dp ${dp})`;
}

/** The size to blame for a role's shape: of those set nearest the job, the first. */
export function sizeSetting(recipe: Recipe, role: Role): Path {
  return ["tp", "dp", "pp", "workers", "nodes"]
    .map((key) => [role, key])
    .reduce((a, b) => (recipe.layerOf(b) > recipe.layerOf(a) ? b : a));
}

export function fewestNodes(
  workers: number,
  gpus: number,
  gpusPerNode: number,
): number {
  return gpus > gpusPerNode
    ? workers * Math.ceil(gpus / gpusPerNode)
    : Math.ceil(workers / Math.floor(gpusPerNode / gpus));
}

function fillingDp(settings: RoleSettings, gpusPerNode: number): number {
  const { workers, tp, pp } = settings;
  const nodes = settings.nodes ?? fewestNodes(workers, tp * pp, gpusPerNode);
  const share =
    workers <= nodes
      ? (nodes * gpusPerNode) / workers
      : gpusPerNode / Math.ceil(workers / nodes);
  return Math.max(1, Math.floor(share / (tp * pp)));
}

function withinLimits(
  recipe: Recipe,
  shape: EngineShape,
  nodes: number,
): boolean {
  const processes = shape.workers * shape.span;
  const excess =
    nodes > LIMITS.nodes
      ? `${plural(nodes, "node")}, past the limit of ${grouped(LIMITS.nodes)}`
      : processes > LIMITS.processes &&
        `${grouped(processes)} processes, past the limit of ${grouped(LIMITS.processes)}`;
  if (excess) {
    recipe.report(
      recipeCodes["over-limit"],
      sizeSetting(recipe, shape.role),
      `${shape.role} would have ${excess}`,
      "check `nodes`, `workers` and the parallel sizes",
    );
  }
  return !excess;
}

function fits(
  recipe: Recipe,
  shape: EngineShape,
  nodes: number,
  gpusPerNode: number,
): boolean {
  const { role, workers, gpus } = shape;
  const needed = fewestNodes(workers, gpus, gpusPerNode);
  if (needed <= nodes) return true;
  const available = `${plural(nodes, "node")} of ${gpusPerNode} GPUs (${grouped(nodes * gpusPerNode)} in all)`;
  recipe.report(
    jobCodes["does-not-fit"],
    sizeSetting(recipe, role),
    `${role} has ${available}, too few for ${plural(workers, "engine")} of ${engineSize(shape)}`,
    `set \`nodes: ${needed}\`, or make the engines smaller or fewer`,
  );
  return false;
}

// vLLM gives every node of an engine the same number of GPUs, in whole replicas or whole nodes.
function spansEvenly(
  recipe: Recipe,
  shape: EngineShape,
  gpusPerNode: number,
): boolean {
  const { role, gpus, tp, pp, span } = shape;
  const replica = tp * pp;
  const splitsReplicas =
    gpusPerNode % replica !== 0 && replica % gpusPerNode !== 0;
  if (span === 1 || (gpus % gpusPerNode === 0 && !splitsReplicas)) return true;

  const key = splitsReplicas
    ? "tp"
    : recipe.has([role, "dp"])
      ? "dp"
      : "workers";
  recipe.report(
    jobCodes["uneven-span"],
    [role, key],
    `a ${role} engine of ${engineSize(shape)} would span nodes of ${gpusPerNode} GPUs unevenly`,
    key === "workers"
      ? "make `nodes` a multiple of `workers`, or set `dp`"
      : `make the engine a multiple of ${gpusPerNode} GPUs, and tp × pp a divisor or a multiple of ${gpusPerNode}`,
  );
  return false;
}
