import { llmD } from "./llm-d/index.js";
import { none } from "./none/index.js";

/** The first is the default. */
export const FRONT_ENDS = [llmD, none] as const;
