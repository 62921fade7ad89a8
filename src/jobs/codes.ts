import { defineCodes } from "../diagnostics/diagnostic.js";

export const jobCodes = defineCodes({
  "bad-roles": [
    "error",
    "A job has neither `prefill` with `decode`, nor `aggregated` alone.",
  ],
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
  "not-expanded": [
    "warning",
    "A path or a variable's value holds a `$NAME` that nothing fills in.",
  ],
  "bad-router": ["error", "The router's kind cannot serve the job's engines."],
  "other-router-setting": [
    "warning",
    "A key belongs to another kind of router, and does nothing.",
  ],
  "other-engine-setting": [
    "warning",
    "A key belongs to another engine, and does nothing.",
  ],
  "misspelt-slurm-option": [
    "error",
    "A Slurm option looks like a typo of a known one, or belongs to the other program.",
    "waivable",
  ],
  "unknown-slurm-option": [
    "warning",
    "Neither Slurm nor Pyxis has an option of this name.",
  ],
  "small-allocation": [
    "warning",
    "A Slurm option asks for too little memory or too few CPUs for an engine to start.",
  ],
  "image-form": [
    "warning",
    "The image is named in the form of another container runtime.",
  ],
  "pyxis-registry": [
    "warning",
    "An image's registry is not set off with `#`, as older Enroot needs.",
  ],
  "short-time-limit": [
    "warning",
    "The time limit looks too short for the job to start.",
  ],
  "exceeds-time-limit": [
    "warning",
    "By the estimate, a job outlasts its time limit, or a point `timeouts.benchmark`.",
  ],
  "slow-layout": [
    "warning",
    "Even at the GPU's peak, the job's layout cannot meet a limit of `slo`.",
  ],
  "unreachable-slo": [
    "error",
    "Even at the GPU's peak, no layout can meet a limit of `slo`.",
    "waivable",
  ],
  "no-candidates": [
    "error",
    "`candidates` lacks what it needs of a job, or finds no layout within its limits.",
  ],
  "bad-matrix": [
    "error",
    "A matrix has an empty axis, two axes that set one key, no points left, or an exclusion that matches nothing.",
  ],
});
