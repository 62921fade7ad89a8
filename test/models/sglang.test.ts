import { expect, test } from "vitest";
import { fractionOf } from "../../src/engines/sglang/memory/fraction.js";
import { poolsOf } from "../../src/engines/sglang/memory/pools.js";
import { Settings } from "../../src/engines/sglang/settings.js";
import { parseModelConfig } from "../../src/models/config.js";
import { gpuNamed } from "../../src/models/gpus.js";
import { Model } from "../../src/models/model.js";
import { shapeOf } from "../../src/models/shape/index.js";
import { jobFiles } from "../support/jobs.js";
import { messagesOf } from "../support/project.js";
import { MODELS } from "./support.js";

// From SGLang 0.5.16's own `_handle_gpu_memory_settings` and pool configurators, called without a GPU.
test.each<[string, string, number, number, number, number]>([
  ["Llama-3.1-8B", "h100-80gb", 1, 1, 0.83, 131072],
  ["Llama-3.1-8B", "l40s", 1, 1, 0.843, 131072],
  ["Llama-3.1-70B", "h200", 4, 1, 0.897, 81920],
  ["Qwen3-32B", "b200", 2, 1, 0.853, 131072],
  ["DeepSeek-R1", "h200", 8, 1, 0.886, 70272],
  ["DeepSeek-R1", "b200", 1, 8, 0.743, 70272],
  ["DeepSeek-V3.2", "h200", 8, 1, 0.886, 78324],
  ["gpt-oss-120b", "h200", 2, 1, 0.902, 33177.6],
  ["Qwen3.5-35B-A3B", "h200", 2, 1, 0.83414, 10240],
  ["Nemotron-3-Nano-30B-A3B-BF16", "h200", 1, 1, 0.903, 6144],
])(
  "%s on %s with tp %d and dp %d has SGLang's fraction and token size",
  (name, type, tp, dp, fraction, bytes) => {
    const config = parseModelConfig({
      path: "m.json",
      text: JSON.stringify(MODELS[name]),
    });
    const [flags, gpu] = [new Settings([]), gpuNamed(type)!];
    const sizes = {
      role: "aggregated",
      tp,
      dp,
      pp: 1,
      expertParallel: false,
      dpAttention: dp > 1,
    } as const;
    const { layers } = shapeOf(config, tp) as any;
    const pools: any = poolsOf(
      { flags, sizes, gpu, model: new Model(config) },
      layers,
      2 ** 34,
    );
    expect(fractionOf(flags, sizes, config, gpu)).toBeCloseTo(fraction, 4);
    expect(pools.bytesPerToken).toBeCloseTo(bytes);
  },
);

test.each<[string, object, number, RegExp]>([
  ["Qwen3-32B", {}, 8, /^$/],
  ["Qwen3-32B", {}, 512, /sweep-exceeds-cache.*enough for \d+ requests/],
  [
    "Qwen3-32B",
    { "max-total-tokens": 1000 },
    1,
    /out-of-memory.*cannot serve.*1,000 tokens/,
  ],
  [
    "Qwen3-32B",
    { "mem-fraction-static": 0.99 },
    8,
    /tight-memory.*for activations/,
  ],
  [
    "Qwen3.5-27B",
    { "max-mamba-cache-size": 40 },
    16,
    /sweep-exceeds-cache.*enough for 8 /,
  ],
  [
    "Qwen3.5-27B",
    { "disable-radix-cache": true, "max-running-requests": 1024 },
    8,
    /out-of-memory.*states/,
  ],
])(
  "a job of %s with %j at concurrency %d gives %s",
  (name, args, load, said) => {
    const job = {
      engine: "sglang",
      allow: "idle-gpus",
      model: { name: "org/m", config: "../m.json" },
      aggregated: { args },
      benchmark: { isl: 1024, osl: 128, concurrency: [load] },
    };
    const files = {
      ...jobFiles(job, { gpu: "h200" }),
      "recipes/m.json": JSON.stringify(MODELS[name]),
    };
    expect(messagesOf(files)).toMatch(said);
  },
);
