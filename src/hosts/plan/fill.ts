import { sum } from "../../formats/stored/lists.js";
import type { Tenant } from "../model.js";
import type { Ledger } from "./ledger.js";

interface Filler {
  readonly tenant: Tenant;
  readonly weight: number;
  /** Its cache is a whole number of these. */
  readonly blockBytes: number;
}

/**
 * Shares what each GPU has above its `keep-free` among the seats that ask, by weight. `ledger`
 * books their overheads only. A seat's cache is the same on all its GPUs, so the tightest GPU is
 * settled first, and what its seats cannot use elsewhere goes to the others.
 */
export function fillGpus(
  ledger: Ledger,
  fillers: readonly Filler[],
): Map<Tenant, number> {
  const left = new Map(
    [...ledger].map(([index, { free, gpu }]) => [index, free - gpu.keepFree]),
  );
  const pins = new Map<Tenant, number>();
  for (;;) {
    const waiting = fillers.filter(({ tenant }) => !pins.has(tenant));
    const [tightest] = [...left]
      .flatMap(([gpu, bytes]) => {
        const seats = waiting.filter(({ tenant }) => tenant.gpus.includes(gpu));
        const weights = sum(seats.map(({ weight }) => weight));
        return seats.length > 0 ? { seats, share: bytes / weights } : [];
      })
      .sort((a, b) => a.share - b.share);
    if (!tightest) return pins;

    for (const { tenant, weight, blockBytes } of tightest.seats) {
      const blocks = Math.floor((tightest.share * weight) / blockBytes);
      const bytes = Math.max(0, blocks) * blockBytes;
      pins.set(tenant, bytes);
      for (const gpu of tenant.gpus) {
        if (left.has(gpu)) left.set(gpu, (left.get(gpu) ?? 0) - bytes);
      }
    }
  }
}
