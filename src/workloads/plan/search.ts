// Where a search begins, and how far it may go.
import type { Search } from "../load-schema.js";
import type { BenchmarkSettings } from "../schema.js";

const RANGES = {
  concurrency: { min: 1, max: 16_384 },
  "request-rate": { min: 0.1, max: 10_000 },
};

export interface SearchBounds extends Required<Search> {
  readonly start: number;
}

/** A light load takes longest to prove and an overload ends early, so the start is a fair load for the GPUs. */
export function searchBounds(
  { over, within, ...given }: Search,
  { isl = 1000, osl = 250 }: BenchmarkSettings,
  gpus: number,
): SearchBounds {
  const usual = RANGES[over];
  const min = given.min ?? Math.min(usual.min, given.max ?? Infinity);
  const max = given.max ?? Math.max(usual.max, min);
  const guess =
    over === "concurrency"
      ? Math.round(32 * Math.sqrt(gpus))
      : Number((gpus * Math.min(8, 8000 / (isl + 4 * osl))).toPrecision(2));
  return { over, min, max, within, start: Math.min(max, Math.max(min, guess)) };
}
