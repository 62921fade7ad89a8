import { command } from "./command/index.js";
import { inferencex } from "./inferencex/index.js";
import { vllmBench } from "./vllm-bench/index.js";

/** By the value of `benchmark.client`. */
export const CLIENTS = { vllm: vllmBench, inferencex, command };
