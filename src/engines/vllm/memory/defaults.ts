// What a release of vLLM does about memory where no flag says.
import type { Gpu } from "../../../models/gpus.js";
import { GIB } from "../../../recipe/scalars.js";
import { versionRank } from "../../version.js";

/** The release whose figures were measured, and which stands in for an unknown one. */
export const MEASURED_VERSION = "0.26";

export function isSince(release: string, version = MEASURED_VERSION): boolean {
  return versionRank(version) >= versionRank(release);
}

/** 26 for 0.26.1. */
export function releaseOf(version = MEASURED_VERSION): number {
  return Math.floor(versionRank(version) / 1000);
}

export function defaultBlockSize(version?: string): number {
  return isSince("0.34", version) ? 64 : 16;
}

/** An extensible cache is sized from what warm-up leaves, so it needs no share held back. */
export function defaultUtilization(
  version: string | undefined,
  isExtensible: boolean,
): number {
  if (isExtensible) return 1;
  return isSince("0.20", version) ? 0.92 : 0.9;
}

export interface Batch {
  readonly tokens: number;
  readonly sequences: number;
}

/** `max-num-batched-tokens` and `max-num-seqs` go by the GPU's memory. An unknown GPU gets each, largest first. */
export function defaultBatches(
  gpu: Gpu | undefined,
  release: number,
): [Batch, ...Batch[]] {
  const huge = { tokens: release > 26 ? 16_384 : 8192, sequences: 1024 };
  const large = { tokens: 8192, sequences: 1024 };
  const small = { tokens: 2048, sequences: 256 };
  if (!gpu) return [huge, large, small];
  if (gpu.capacity < 70 * GIB || gpu.name.includes("a100")) return [small];
  return [gpu.capacity < 160 * GIB ? large : huge];
}
