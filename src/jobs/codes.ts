import { defineCodes } from "../diagnostics/diagnostic.js";

export const jobCodes = defineCodes({
  "bad-roles": [
    "error",
    "A job has neither `prefill` with `decode`, nor `aggregated` alone.",
  ],
  "no-work": ["error", "A job has no `benchmark`, `eval` or `serve`."],
  "does-not-fit": [
    "error",
    "A role's engines need more GPUs than its nodes have.",
  ],
  "uneven-span": [
    "error",
    "An engine, or one of its replicas, would take only part of a second node.",
  ],
  "idle-gpus": ["warning", "The job holds GPUs that no engine uses."],
  "port-clash": [
    "error",
    "Two programs on one node would use the same port, or a port would pass 65535.",
  ],
  "owned-setting": [
    "error",
    "A variable, a Slurm option, or a flag of the client or the router is one that the plan decides.",
  ],
  "port-race": [
    "warning",
    "Several ranks would look for their internal ports from one `VLLM_PORT`.",
  ],
  "repeated-prompts": [
    "warning",
    "The points of a sweep share one seed, and so their prompts.",
  ],
  "short-time-limit": [
    "warning",
    "The time limit looks too short for the job to start.",
  ],
  "bad-matrix": [
    "error",
    "A matrix has an empty axis, two axes that set one key, no points left, or an exclusion that matches nothing.",
  ],
});
