// Facts about GPU memory that planning, checking and the scripts share.
import { GIB, MIB } from "../recipe/scalars.js";
import { grouped } from "../formats/plain.js";

/** What a new process's CUDA context takes before vLLM looks at free memory: about 525 MiB, and a margin. */
export const CONTEXT_BYTES = 600 * MIB;

/** vLLM's own, since v0.20 or so; 0.9 before. */
export const DEFAULT_UTILIZATION = 0.92;

/** The least that an unpinned engine was seen to take beyond its utilization. */
export const LEAST_EXCESS = 700 * MIB;

/** The most, which was 6.1 GiB of an H100. Smaller GPUs get smaller batches. */
export function mostExcess(capacity: number): number {
  return (
    mibUp(Math.min(6.1 * GIB, Math.max(LEAST_EXCESS, 0.077 * capacity))) * MIB
  );
}

/** What a utilization stands for on a GPU of this capacity, rounded up as vLLM does. */
export function shareOf(capacity: number, utilization: number): number {
  // Without the rounding to millionths, 0.07 x 100 would come out above 7.
  return Math.ceil((capacity * Math.round(utilization * 1e6)) / 1e6);
}

/** Whole MiB of a need. */
export function mibUp(bytes: number): number {
  return Math.ceil(bytes / MIB);
}

/** Whole MiB of a supply. */
export function mibDown(bytes: number): number {
  return Math.floor(bytes / MIB);
}

/** The number alone, in MiB, for a sum: `1,053.5`. */
export function amount(bytes: number): string {
  return grouped(Math.round((bytes / MIB) * 10) / 10);
}

export function inMib(bytes: number): string {
  return `${amount(bytes)} MiB`;
}

/** The shortest exact form: `22 GiB`, `3,840 MiB` or `1,104,674,816 bytes`. */
export function exactSize(bytes: number): string {
  if (bytes % (GIB / 4) === 0) return `${bytes / GIB} GiB`;
  return bytes % MIB === 0 ? inMib(bytes) : `${grouped(bytes)} bytes`;
}
