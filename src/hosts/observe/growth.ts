// What a seat that was measured at rest will take on under traffic.
import type { EngineSettings } from "../../engines/vllm/instance.js";
import { ResolvedSettings } from "../../engines/vllm/settings.js";
import { gpuOfSize } from "../../models/gpus.js";
import { MIB, Refusal } from "../../recipe/scalars.js";
import type { Seat } from "../model.js";
import { estimateSeat, overheadOf } from "../plan/estimate.js";
import type { GpuRecord } from "./records.js";
import type { LiveTenant } from "./snapshot.js";

// Activations grow with a model's width, and so about with the root of its size. This bounds every growth that was measured.
const MIB_PER_ROOT_MIB = 15;
const MEASURED_BATCH = 8192;

/** `overhead` is the measured one. */
export function expectedGrowth(
  seat: Seat,
  live: LiveTenant,
  gpus: readonly GpuRecord[],
  overhead: number,
): number {
  const memory = gpus.find(({ index }) => live.used.has(index))?.memory;
  const engine: EngineSettings = {
    flags: [...live.record.flags].map(([name, value]) => ({ name, value })),
    hasAllFlags: false,
    tp: Math.max(1, live.used.size),
    pp: 1,
    config: seat.config,
    gpu: seat.gpu ?? (memory ? gpuOfSize(memory) : undefined),
    version: seat.version,
  };
  const estimate = estimateSeat(engine);
  if (!estimate || estimate instanceof Refusal) {
    return (
      (MIB_PER_ROOT_MIB *
        Math.sqrt(overhead / MIB) *
        MIB *
        new ResolvedSettings(engine).likelyBatch.tokens) /
      MEASURED_BATCH
    );
  }
  // A seat that has had its traffic is already near the estimate. One far above it has flags that were not seen.
  const unspent = overheadOf(estimate) - overhead;
  return unspent > 0
    ? Math.min(estimate.growthBytes, unspent)
    : estimate.growthBytes;
}
