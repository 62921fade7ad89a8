// What the memory model says of a seat.
import type { EngineSettings } from "../../engines/vllm/instance.js";
import {
  estimateMemory,
  type Estimate,
} from "../../engines/vllm/memory/estimate.js";
import { gpuOfSize, type Gpu } from "../../models/gpus.js";
import { MIB, type Refusal } from "../../recipe/scalars.js";
import { mibUp } from "../memory.js";
import type { HostGpu, Seat } from "../model.js";
import { KV_FLAG, UTILIZATION_FLAG } from "../sizing-flags.js";

/** The smallest of a seat's GPUs, as large as the ledger takes it to be. */
export function gpuOf(gpus: readonly HostGpu[], seat: Seat): Gpu | undefined {
  const [capacity] = gpus
    .flatMap(({ index, memory, reserved }) =>
      memory && seat.gpus.includes(index) ? memory - reserved : [],
    )
    .sort((a, b) => a - b);
  return capacity && capacity > 0
    ? { ...(seat.gpu ?? gpuOfSize(capacity)), capacity }
    : undefined;
}

/** Undefined without the model's configuration or the GPU's size. A pinned seat has no `utilization`. */
export function estimateSeat(
  engine: EngineSettings,
  utilization?: number,
): Estimate | Refusal | undefined {
  const { config, gpu } = engine;
  const flags = [
    ...engine.flags.filter(
      ({ name }) => name !== KV_FLAG && name !== UTILIZATION_FLAG,
    ),
    ...(utilization
      ? [{ name: UTILIZATION_FLAG, value: String(utilization) }]
      : []),
  ];
  return config && gpu && estimateMemory({ ...engine, flags }, config, gpu);
}

/** All but the cache, after heavy traffic, in whole MiB. */
export function overheadOf({
  weightsBytes,
  workingBytes,
  growthBytes,
}: Estimate): number {
  return mibUp(weightsBytes + workingBytes + growthBytes) * MIB;
}
