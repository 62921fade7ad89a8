import type { EngineShape, RoleInput } from "../../engines/engine.js";
import type { RoleSettings } from "../../engines/role.js";
import { plural } from "../../formats/plain.js";
import { LIMITS } from "../../recipe/limits.js";
import type { Job } from "../load.js";
import type { SizedJob } from "./types.js";

/** A role's engines, and the nodes that it asks for. */
export interface RoleDemand {
  readonly shape: EngineShape;
  readonly nodes: number;
  readonly spread: boolean;
  /** Why they cannot be placed. */
  readonly obstacle?: "over-limit" | "too-few-nodes" | "uneven-span";
}

const SIZE_KEYS = [
  "nodes",
  "workers",
  "tp",
  "pp",
  "dp",
  "enable-expert-parallel",
];

export function sizeJob(job: Job): SizedJob {
  const { recipe, roles, gpusPerNode } = job;
  if (gpusPerNode === undefined) return { job, demands: [] };
  const demands = roles
    .filter(({ role }) =>
      recipe.isValid(...SIZE_KEYS.map((key) => [role, key])),
    )
    .map((input) =>
      withReplicas(job, input, sizeRole(job, input, gpusPerNode), gpusPerNode),
    );
  return { job, demands };
}

/** Prefill with decode, or aggregated alone. */
export function hasWholeRoleSet({ roles }: Job): boolean {
  return ["prefill,decode", "aggregated"].includes(
    roles.map(({ role }) => role).join(),
  );
}

function sizeRole(
  { engine, frontEnd }: Job,
  { role, settings }: RoleInput,
  gpusPerNode: number,
): RoleDemand {
  const { workers, tp, pp, spread } = settings;
  const expertParallel = settings["enable-expert-parallel"];
  const dp =
    settings.dp ?? (expertParallel ? fillingDp(settings, gpusPerNode) : 1);
  const gpus = tp * pp * dp;
  const span = Math.ceil(gpus / gpusPerNode);
  const shape = {
    role,
    workers,
    tp,
    pp,
    dp,
    expertParallel,
    gpus,
    span,
    hasOneEndpoint: !frontEnd.balances,
    dpAttention:
      engine.roleKeys.includes("dp-attention") &&
      dp > 1 &&
      (settings["dp-attention"] ?? expertParallel),
  };
  const nodes = settings.nodes ?? fewestNodes(workers, gpus, gpusPerNode);
  return {
    shape,
    nodes,
    spread,
    obstacle: obstacleTo(shape, nodes, gpusPerNode),
  };
}

/** The role is sized first, so that each copy has the engines of a job with one. */
function withReplicas(
  { settings }: Job,
  input: RoleInput,
  one: RoleDemand,
  gpusPerNode: number,
): RoleDemand {
  const replicas = settings.serve?.replicas ?? 1;
  if (replicas === 1 || one.obstacle) return one;
  const shape = { ...one.shape, workers: one.shape.workers * replicas };
  const nodes = input.settings.nodes
    ? one.nodes * replicas
    : fewestNodes(shape.workers, shape.gpus, gpusPerNode);
  return {
    ...one,
    shape,
    nodes,
    obstacle: obstacleTo(shape, nodes, gpusPerNode),
  };
}

function obstacleTo(
  shape: EngineShape,
  nodes: number,
  gpusPerNode: number,
): RoleDemand["obstacle"] {
  const { workers, gpus, span } = shape;
  if (nodes > LIMITS.nodes || workers * span > LIMITS.processes)
    return "over-limit";
  // Too few GPUs is the plainer cause; with enough of them, an uneven span is.
  if (workers * gpus > nodes * gpusPerNode) return "too-few-nodes";
  // Every node of an engine gets the same number of GPUs, in whole replicas or whole nodes.
  if (
    span > 1 &&
    (gpus % gpusPerNode !== 0 || splitsReplicas(shape, gpusPerNode))
  )
    return "uneven-span";
  return fewestNodes(workers, gpus, gpusPerNode) > nodes
    ? "too-few-nodes"
    : undefined;
}

export function splitsReplicas(
  { tp, pp }: EngineShape,
  gpusPerNode: number,
): boolean {
  return gpusPerNode % (tp * pp) !== 0 && (tp * pp) % gpusPerNode !== 0;
}

/** `8 GPUs (tp 2 × pp 1 × dp 4)`. */
export function engineSize({ gpus, tp, pp, dp }: EngineShape): string {
  return `${plural(gpus, "GPU")} (tp ${tp} × pp ${pp} × dp ${dp})`;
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
