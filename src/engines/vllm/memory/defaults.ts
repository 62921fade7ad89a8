// What a release of vLLM does about memory where no flag says.
import type { Gpu } from "../../../models/gpus.js";
import { GIB } from "../../../recipe/scalars.js";
import { versionRank } from "../../version.js";

/** The release whose figures were measured, and which stands in for an unknown one. */
export const MEASURED_VERSION = "0.26";

export function isSince(release: string, version = MEASURED_VERSION): boolean {
  return versionRank(version) >= versionRank(release);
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

/** `max-num-batched-tokens` and `max-num-seqs`. An unknown GPU counts as a large one. */
export function defaultBatch(
  gpu: Gpu | undefined,
  version?: string,
): { tokens: number; requests: number } {
  if (gpu && (gpu.capacity < 70 * GIB || gpu.name.startsWith("a100"))) {
    return { tokens: 2048, requests: 256 };
  }
  const isHuge = gpu && gpu.capacity >= 160 * GIB && isSince("0.34", version);
  return { tokens: isHuge ? 16_384 : 8192, requests: 1024 };
}
