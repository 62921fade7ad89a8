// One model of an engine's memory, for `fit`, for jobs and for seats.
import { grouped, listed } from "../../../formats/plain.js";
import { CONTEXT, type Budget } from "../../../models/budget.js";
import type { ModelConfig } from "../../../models/config.js";
import type { Gpu } from "../../../models/gpus.js";
import { weightsOf, type Stage } from "../../../models/weights.js";
import { GIB, Refusal } from "../../../recipe/scalars.js";
import { MEASURED_VERSION } from "./defaults.js";
import { poolOf, type Pool } from "./pool.js";
import type { EngineSettings } from "../instance.js";
import { memoryInputsOf, type MemoryInputs } from "./inputs.js";
import { workingOf, type Working } from "./working.js";

/** One GPU of a pipeline stage. */
export interface Rank {
  readonly stage: Stage;
  readonly weights: number;
  readonly working: Working;
  readonly blockBytes: number;
  /** What it could give its cache. Negative where the rest already takes too much. */
  readonly room: number;
}

export interface Estimate extends Budget {
  readonly inputs: MemoryInputs;
  readonly pool: Pool;
  readonly ranks: readonly Rank[];
  readonly blocks: number;
  /** Of the longest request. */
  readonly length: number;
}

/** A refusal's reason is a whole clause. */
export function estimateMemory(
  engine: EngineSettings,
  config: ModelConfig,
  gpu: Gpu,
): Estimate | Refusal {
  const inputs = memoryInputsOf({ ...engine, gpu }, config);
  if (inputs instanceof Refusal) return inputs;
  const { settings } = inputs;
  const stages = weightsOf(inputs.config, inputs.sharding);
  if (stages instanceof Refusal) return stages;
  const pool = poolOf(
    inputs,
    stages.map(({ layers }) => layers),
  );
  if (pool instanceof Refusal) return pool;

  const offloaded = (Number(settings.text("cpu-offload-gb")) || 0) * GIB;
  const ranks = stages.map((stage, at): Rank => {
    const weights = Math.max(0, Math.round(stage.bytes - offloaded));
    const working = workingOf(inputs, stage, at === stages.length - 1);
    const room = inputs.pin ?? roomOf(inputs, gpu, working) - weights;
    return {
      stage,
      weights,
      working,
      blockBytes: pool.blockBytes[at] ?? 0,
      room,
    };
  });
  const blocks =
    settings.count("num-gpu-blocks-override") ||
    Math.max(
      0,
      Math.floor(
        Math.min(
          ...ranks.map(
            ({ room, blockBytes }) => room / Math.max(1, blockBytes),
          ),
        ),
      ),
    );
  const length = inputs.fitsLength
    ? longestRequest(pool, blocks, inputs.length) || 1
    : inputs.length;

  const fullest = ranks.reduce((a, b) => (b.weights > a.weights ? b : a));
  const readyOf = ({ weights, working, blockBytes }: Rank): number =>
    weights + blocks * blockBytes + working.ready;
  const peak = Math.max(
    ...ranks.map(
      (rank) => readyOf(rank) + rank.working.growth + rank.working.margin,
    ),
  );
  const { ready, growth, margin } = fullest.working;
  // An allocator that meets the end of the GPU frees what it has cached.
  const isHeld = ranks.every(
    (rank) =>
      readyOf(rank) - rank.working.ready + rank.working.resident <=
      gpu.capacity,
  );
  // The allocator's rounding was seen only on one GPU. On several it counts with the other buffers.
  const rounding =
    inputs.gpus > 1
      ? Math.min(
          fullest.weights,
          fullest.stage.bytes - fullest.stage.tensorBytes,
        )
      : 0;
  return {
    gpu,
    weightsBytes: fullest.weights - rounding,
    kvBytes: inputs.pin ?? blocks * fullest.blockBytes,
    kvTokens: Math.floor(
      (blocks * length) / Math.max(1, pool.blocksFor(length)),
    ),
    workingBytes: Math.round(ready + rounding),
    growthBytes: Math.round(growth + margin),
    footprintBytes: Math.round(isHeld ? Math.min(peak, gpu.capacity) : peak),
    notes: notesOf(inputs, gpu),
    inputs,
    pool,
    ranks,
    blocks,
    length,
  };
}

/** For weights and cache together. */
function roomOf(
  { utilization, isExtensible }: MemoryInputs,
  { capacity }: Gpu,
  working: Working,
): number {
  const share = Math.ceil(capacity * utilization);
  if (!isExtensible) return share - working.profiled;
  const spare = Math.max(GIB, 0.75 * working.transient);
  return (
    Math.min(share + CONTEXT, capacity - spare) -
    working.resident -
    working.transient
  );
}

/** The most tokens, up to a limit, that one request can have in so many blocks. One block is never handed out. */
export function longestRequest(
  pool: Pool,
  blocks: number,
  limit: number,
): number {
  let [low, high] = [0, limit];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if (pool.blocksFor(middle) < blocks) low = middle;
    else high = middle - 1;
  }
  return low;
}

function notesOf(
  {
    settings,
    config,
    shape,
    sharding,
    gpus,
    length,
    hasOwnDraft,
  }: MemoryInputs,
  gpu: Gpu,
): string[] {
  const native = config.nativeLength ?? Infinity;
  const uncounted = [
    ...(sharding.tower === "none" ? [] : shape.uncounted),
    ...(hasOwnDraft || (sharding.drafts && shape.draftLayers.length === 0)
      ? ["the draft model"]
      : []),
    ...(settings.switch("enable-lora") ? ["LoRA adapters"] : []),
  ];
  return [
    uncounted.length > 0 && `This leaves out ${listed(uncounted)}.`,
    length > native &&
      `vLLM takes a length past the model's own ${grouped(native)} tokens only with RoPE scaling or VLLM_ALLOW_LONG_MAX_MODEL_LEN.`,
    !settings.version &&
      `No version is given, so vLLM ${MEASURED_VERSION} is assumed.`,
    gpus > 1 &&
      "Buffers for communication between GPUs were never measured, and can take gigabytes more.",
    sharding.isPooling &&
      "The activations of a pooling model were never measured.",
    gpu.computeCapability !== 90 && "Only Hopper's kernels were measured.",
  ].filter((note) => typeof note === "string");
}
