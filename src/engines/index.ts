import { sglang } from "./sglang/index.js";
import { vllm } from "./vllm/index.js";

/** The first is the default. */
export const ENGINES = [vllm, sglang] as const;
