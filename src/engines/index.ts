import { vllm } from "./vllm/index.js";

/** The first is the default. */
export const ENGINES = [vllm] as const;
