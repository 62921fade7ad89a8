import { aiperf } from "./aiperf/index.js";
import type { Client } from "./client.js";
import { command } from "./command/index.js";
import { inferencex } from "./inferencex/index.js";
import type { BenchmarkSettings } from "./schema.js";
import { sglangBench } from "./sglang-bench/index.js";
import { vllmBench } from "./vllm-bench/index.js";

/** By the value of `benchmark.client`. */
export const CLIENTS: Record<BenchmarkSettings["client"], Client> = {
  vllm: vllmBench,
  sglang: sglangBench,
  aiperf,
  inferencex,
  command,
};
