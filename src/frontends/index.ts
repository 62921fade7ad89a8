import { dynamo } from "./dynamo/index.js";
import { llmD } from "./llm-d/index.js";
import { none } from "./none/index.js";
import { sglangRouter } from "./sglang-router/index.js";
import { vllmRouter } from "./vllm-router/index.js";

export const FRONT_ENDS = [
  llmD,
  dynamo,
  vllmRouter,
  sglangRouter,
  none,
] as const;
