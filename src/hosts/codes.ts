import { defineCodes } from "../diagnostics/diagnostic.js";

export const hostCodes = defineCodes({
  "missing-figure": [
    "error",
    "A GPU's size, or a pinned seat's overhead that cannot be estimated, is not in the host file yet.",
  ],
  "unknown-gpu": ["error", "A seat names a GPU that the host does not list."],
  "used-twice": [
    "error",
    "A GPU, container, service, folder or `.env` key is given to two things.",
  ],
  "port-in-use": ["error", "Two seats of a host serve on the same port."],
  "gpu-keep-clear": ["error", "A seat is on a GPU that must stay clear."],
  "gpu-overbooked": ["error", "A GPU's seats need more memory than it has."],
  "gpu-keep-free": ["error", "A GPU's seats leave less than its `keep-free`."],
  "boot-check": [
    "error",
    "vLLM would refuse a seat's utilization when it restarts beside its neighbours.",
  ],
  "seat-parallelism": [
    "error",
    "A seat's parallel sizes do not suit its GPUs.",
  ],
  "kv-too-small": [
    "error",
    "A seat's KV cache cannot hold one request of `max-model-len`, or nothing is left for it.",
  ],
  "no-safe-order": [
    "error",
    "No order of restarts leads from the observed state to the wanted one.",
  ],
  "pin-unsupported": [
    "error",
    "A seat is pinned, but its vLLM is older than 0.10.2, which takes no pin.",
  ],
  "open-seat": [
    "error",
    "A generated seat has neither `bind` nor an API key, so anyone who reaches its host could use it.",
  ],
  "job-not-a-seat": ["error", "A seat's `job` cannot run as one container."],
  "unmounted-path": [
    "error",
    "A seat of a `job` names a path that it does not mount.",
    "waivable",
  ],
  "part-of-job": [
    "error",
    "A host has fewer seats of a `job` than the job has engines, so it serves less than was measured.",
    "waivable",
  ],
  "unfilled-variable": [
    "warning",
    "A seat's setting holds `${NAME}` where nothing fills it in.",
  ],
  "unpinned-seat": [
    "warning",
    "A seat on a shared GPU sizes its KV cache by utilization, and so by luck.",
  ],
  "unpinned-overrun": [
    "warning",
    "A shared GPU has too little to spare for what an unpinned seat takes beyond its utilization.",
  ],
  "overhead-too-low": [
    "warning",
    "A seat's `overhead` is far under what its model is estimated to take.",
  ],
  "kv-may-be-too-small": [
    "warning",
    "By the observed tokens, a seat's new pin holds less than one request of `max-model-len`.",
  ],
  "compose-mismatch": [
    "warning",
    "The host file says something of a seat that cannot be carried into its service in your own compose file.",
  ],
  "tight-step": [
    "warning",
    "A step of the rollout fits, but leaves a GPU under its `keep-free`.",
  ],
  "observed-mismatch": [
    "warning",
    "The observed file shows a seat or a use of memory that the host file does not account for, or a figure that cannot be so.",
  ],
});
