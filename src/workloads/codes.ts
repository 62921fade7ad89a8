import { defineCodes } from "../diagnostics/diagnostic.js";

export const workloadCodes = defineCodes({
  "no-work": ["error", "A job has no `benchmark`, `eval` or `serve`."],
  "other-target": [
    "error",
    "A flag would send the client to another server, or make it ask for another model.",
    "waivable",
  ],
  "loose-lengths": [
    "warning",
    "A flag of the client makes its requests differ from `isl` and `osl`.",
  ],
  "shared-cache": [
    "error",
    "Points that send the same prompts would find each other's in the prefix cache.",
    "waivable",
  ],
  "repeated-prompts": [
    "warning",
    "The points of a sweep share one seed, and so their prompts.",
  ],
});
