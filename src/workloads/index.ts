import { command } from "./command/index.js";
import { inferencex } from "./inferencex/index.js";
import { sglangBench } from "./sglang-bench/index.js";
import { vllmBench } from "./vllm-bench/index.js";

/** By the value of `benchmark.client`. */
export const CLIENTS = {
  vllm: vllmBench,
  sglang: sglangBench,
  inferencex,
  command,
};
