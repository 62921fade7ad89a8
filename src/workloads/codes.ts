import { defineCodes } from "../diagnostics/diagnostic.js";

export const workloadCodes = defineCodes({
  "no-work": ["error", "A job has no `benchmark`, `eval` or `serve`."],
  "repeated-prompts": [
    "warning",
    "The points of a sweep share one seed, and so their prompts.",
  ],
});
