// What a job takes of a cluster.
import { sum } from "../formats/stored/lists.js";
import { plannedGpus } from "../formats/stored/plan.js";
import { fieldsOf, numberOf, type Fields } from "../formats/stored/values.js";

/** Under the words that the summary uses. */
export type Size = Readonly<
  Record<(typeof MEASURES)[number], number | undefined>
>;

export const GPU_HOURS = "GPU-hours at the time limit";
export const MEASURES = ["nodes", "GPUs", "idle GPUs", GPU_HOURS] as const;

/** A job holds whole nodes, so its GPU-hours count the GPUs that no engine uses too. */
export function sizeOf(plan: Fields): Size {
  const used = plannedGpus(plan);
  if (plan.kubernetes) {
    // Pods hold only their own GPUs, and the scheduler packs them.
    const nodes = numberOf(Math.ceil(used / Number(plan.gpusPerNode)));
    return { nodes, GPUs: used, "idle GPUs": 0, [GPU_HOURS]: undefined };
  }
  const held = numberOf(Number(plan.nodes) * Number(plan.gpusPerNode)) ?? used;
  const seconds = numberOf(fieldsOf(plan.slurm).timeLimitSeconds);
  return {
    nodes: numberOf(plan.nodes),
    GPUs: used,
    "idle GPUs": Math.max(0, held - used),
    [GPU_HOURS]: seconds ? rounded((held * seconds) / 3600) : undefined,
  };
}

export function totalOf(sizes: readonly Size[], measure: keyof Size): number {
  return rounded(sum(sizes.map((size) => size[measure] ?? 0)));
}

function rounded(value: number): number {
  return Math.round(value * 100) / 100;
}
