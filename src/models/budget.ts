// What an engine is expected to take of one GPU, and a picture of it.
import { grouped } from "../formats/plain.js";
import { GIB, MIB } from "../recipe/scalars.js";
import type { Gpu } from "./gpus.js";

/** Bytes on the fullest GPU of an engine. */
export interface Budget {
  readonly gpu: Gpu;
  readonly weightsBytes: number;
  /** What the engine would take for its cache, or the pin. */
  readonly kvBytes: number;
  /** Of one data-parallel replica. */
  readonly kvTokens: number;
  /** Activations, graphs, buffers and the context, once it is ready. */
  readonly workingBytes: number;
  /** What heavy traffic adds, and the engine never gives back. */
  readonly growthBytes: number;
  /** All four, up to the GPU's capacity where the engine boots. */
  readonly footprintBytes: number;
  /** What was assumed or left out, as sentences. */
  readonly notes: readonly string[];
}

/** The CUDA context, which an engine makes before it looks at free memory. */
export const CONTEXT = 520 * MIB;
/** NCCL's buffers, of which half are made before vLLM starts to count. Not measured. */
export const COMMUNICATION = 1.5 * GIB;

const BAR_WIDTH = 72;

export function inGib(bytes: number): string {
  return `${(bytes / GIB).toFixed(Math.abs(bytes) < 10 * GIB ? 2 : 1)} GiB`;
}

/** A bar of the GPU, and a line for each of its parts. What lies past the GPU's end stands outside the bar. */
export function budgetPicture(budget: Budget): string {
  const { gpu, weightsBytes, kvBytes, kvTokens, workingBytes, footprintBytes } =
    budget;
  const growth = footprintBytes - weightsBytes - kvBytes - workingBytes;
  const parts: [mark: string, label: string, bytes: number][] = [
    ["W", "weights", weightsBytes],
    ["K", `KV cache, ${grouped(kvTokens)} tokens`, kvBytes],
    [
      "a",
      "activations, graphs and context",
      workingBytes + Math.min(0, growth),
    ],
    ["+", "growth under traffic", Math.max(0, growth)],
    [".", "free", Math.max(0, gpu.capacity - footprintBytes)],
  ];
  const scale = BAR_WIDTH / Math.max(gpu.capacity, footprintBytes);
  let [bar, total] = ["", 0];
  for (const [mark, , bytes] of parts) {
    total += bytes;
    bar = bar.padEnd(Math.round(total * scale), mark);
  }
  const end = Math.round(gpu.capacity * scale);
  return [
    `[${bar.slice(0, end)}]${bar.slice(end)}`,
    ...parts.map(
      ([mark, label, bytes]) =>
        `${mark} ${inGib(bytes).padStart(10)}  ${label}`,
    ),
    `  ${inGib(gpu.capacity).padStart(10)}  usable on one ${gpu.name}`,
  ].join("\n");
}
