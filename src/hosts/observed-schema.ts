import * as z from "zod";
import {
  boolean,
  commonKeys,
  count,
  integer,
  mapOf,
  oneOf,
  port,
  text,
} from "../recipe/fields.js";
import { gpuMemory } from "../models/gpu-field.js";
import { gpuIndex, gpuList, utilization } from "./fields.js";

const gpu = z.strictObject({
  index: gpuIndex.describe("The GPU's index in `nvidia-smi`."),
  name: text.optional().describe("The GPU's model."),
  memory: gpuMemory.optional().describe("Its `memory.total`."),
  reserved: gpuMemory.optional().describe("The driver's share."),
  used: gpuMemory.optional().describe("What all processes held."),
  free: gpuMemory.optional().describe("What was left."),
});

const byGpu = mapOf(gpuMemory, { pattern: /^\d{1,3}$/, form: "a GPU index" });

const seat = z.strictObject({
  used: z
    .union([gpuMemory, byGpu])
    .optional()
    .describe("What it held of each of its GPUs, or a map by GPU index."),
  gpus: gpuList
    .optional()
    .describe("The GPUs that it ran on. By default, those of the host file."),
  health: oneOf([
    "healthy",
    "unhealthy",
    "starting",
    "running",
    "stopped",
    "absent",
  ])
    .optional()
    .describe(
      "Its state. `running` is for a container without a health check.",
    ),
  "kv-cache": gpuMemory
    .optional()
    .describe(
      "The KV cache on each GPU: the pin, else the size in this boot's log.",
    ),
  pinned: boolean.optional().describe("Whether `kv-cache` was a pin."),
  "kv-tokens": count
    .optional()
    .describe("The tokens that this boot's log gave for that cache."),
  "max-model-len": count
    .optional()
    .describe("The request length that the log counted those tokens for."),
  "gpu-memory-utilization": utilization
    .optional()
    .describe("The utilization that it ran with."),
  model: text.optional().describe("The model that it served."),
  image: text.optional().describe("The image that it ran."),
  port: port.optional().describe("The host's port that it served on."),
});

const stray = z.strictObject({
  gpu: gpuIndex.describe("The GPU that it was on."),
  used: gpuMemory.describe("What it held."),
  pid: count.optional().describe("Its process id."),
  name: text.optional().describe("Its program or container."),
});

export const observedSchema = z.strictObject({
  ...commonKeys,
  format: integer({ min: 1, max: 1 })
    .default(1)
    .describe("The version of this file's format."),
  gpus: z.array(gpu).default([]).describe("The GPUs, as last seen."),
  seats: mapOf(seat)
    .default({})
    .describe(
      "The seats and neighbours that were running, by their names in the host file.",
    ),
  strays: z
    .array(stray)
    .default([])
    .describe("GPU processes that belong to no seat."),
});

export type ObservedSettings = z.output<typeof observedSchema>;
export type ObservedSeat = z.output<typeof seat>;
