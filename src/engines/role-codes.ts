import { defineCodes } from "../diagnostics/diagnostic.js";

export const roleCodes = defineCodes({
  "workload-too-long": [
    "error",
    "The benchmark's requests are longer than an engine's `max-model-len` or `context-length`.",
  ],
  "pinned-kv-too-small": [
    "error",
    "A role's `kv-cache-memory-bytes` cannot hold one request of full length.",
  ],
  "prefill-decode-mismatch": [
    "error",
    "Prefill and decode differ in a setting on which they must agree for KV to move.",
    "waivable",
  ],
  "prefill-decode-risk": [
    "warning",
    "Prefill and decode differ in a way that fails on some models or releases.",
  ],
  "one-address": [
    "warning",
    "A variable gives every node the same address, or the loopback interface.",
  ],
  "raw-speculation": [
    "warning",
    "Speculative decoding is measured on raw prompts, without the chat template.",
  ],
  "queued-benchmark": [
    "warning",
    "A point sends more requests than the engines run at once.",
  ],
  "uncaptured-batch": [
    "warning",
    "A point decodes more tokens in a step than the largest CUDA graph that the recipe asks for.",
  ],
  "capped-answers": [
    "warning",
    "An engine cuts its answers below the benchmark's `osl`.",
  ],
  "debug-benchmark": [
    "warning",
    "A benchmark runs with a variable that is for debugging.",
  ],
  "no-metrics": [
    "warning",
    "A decode engine counts nothing, so the job cannot prove that KV moved.",
  ],
  "meaningless-eval": [
    "warning",
    "An evaluation runs on an engine whose answers are not the model's.",
  ],
  "dummy-weights": ["warning", "A job serves random weights."],
  "simulated-answers": [
    "warning",
    "A job serves with simulated acceptance or routing.",
  ],
  "needs-api-key": [
    "warning",
    "An engine asks for an API key, which the job's own requests do not carry.",
  ],
  "port-race": [
    "warning",
    "Several ranks would look for their internal ports from one `VLLM_PORT`.",
  ],
  "prefill-memory": [
    "warning",
    "Prefill's `gpu-memory-utilization` leaves little room for its activations.",
  ],
});
