import type { Sizes } from "../../engines/engine.js";

/**
 * The order in which sizes are given up, each with how far. Tensor parallelism decides
 * the kernels' shapes, so it goes last, and every kind stays at 2 for as long as it can.
 */
const CUTS = [
  ["dp", 2],
  ["pp", 2],
  ["tp", 2],
  ["pp", 1],
  ["dp", 1],
  ["tp", 1],
] as const;

/** An engine's sizes on at most `gpus` GPUs. Heads and experts still divide, as tp and dp divide what they were. */
export function shrink({ tp, pp, dp }: Sizes, gpus: number): Sizes {
  const sizes = { tp, pp, dp };
  for (const [kind, least] of CUTS) {
    const whole = sizes[kind];
    for (let size = whole - 1; size >= least; size--) {
      if (sizes.tp * sizes.pp * sizes.dp <= gpus) return sizes;
      if (kind === "pp" || whole % size === 0) sizes[kind] = size;
    }
  }
  return sizes;
}
