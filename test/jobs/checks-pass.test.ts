// Set-ups that look like the mistakes in test/fixtures/mistakes, and run.
import { expect, test } from "vitest";
import { messagesOf } from "../support/project.js";

const BASE = {
  cluster: "four",
  model: { name: "org/model" },
  prefill: { nodes: 1 },
  decode: { nodes: 1 },
  benchmark: { isl: 1024, osl: 128, concurrency: [8] },
};
const MODEL = {
  num_hidden_layers: 4,
  hidden_size: 1024,
  num_attention_heads: 16,
  num_key_value_heads: 2,
  num_experts: 8,
  max_position_embeddings: 2048,
  torch_dtype: "bfloat16",
};
const WITH_CONFIG = { model: { config: "../model.json" } };

const args = (prefill: object, decode = prefill) => ({
  prefill: { args: prefill },
  decode: { args: decode },
});
const speculating = (method: string, depth: number) => ({
  "speculative-config": { method, num_speculative_tokens: depth },
});
const nixl = { kv_connector: "NixlConnector", kv_role: "kv_both" };

function routed(
  head: object[],
  prefill = "prefill",
  filter: object = { type: "prefill-filter" },
) {
  return {
    plugins: [
      ...head,
      { name: "only-prefill", ...filter },
      { type: "decode-filter" },
    ],
    schedulingProfiles: [
      { name: prefill, plugins: [{ pluginRef: "only-prefill" }] },
      {
        name: "decode",
        plugins: [
          { pluginRef: "decode-filter" },
          { pluginRef: "max-score-picker" },
        ],
      },
    ],
  };
}
const DECIDER = { name: "always", type: "always-disagg-pd-decider" };
const handler = (parameters: object) => ({
  type: "disagg-profile-handler",
  parameters,
});
const HANDLER = handler({ deciders: { prefill: "always" } });

test.each(
  Object.entries({
    "lengths that just hold the workload": args(
      { "max-model-len": 1025 },
      { "max-model-len": 1152 },
    ),
    "a length left to vLLM": args({ "max-model-len": "auto" }),
    "two names of one dtype": args({ dtype: "half" }, { dtype: "float16" }),
    "a default that is spelt out": args(
      { "kv-cache-dtype": "auto", dtype: "auto" },
      {},
    ),
    "the model's own dtype": {
      ...WITH_CONFIG,
      ...args({ dtype: "bfloat16" }, {}),
    },
    "one backend, set in two ways": args(
      { "attention-backend": "flashinfer" },
      { "attention-config": { backend: "FLASHINFER" } },
    ),
    "drafts of two depths": {
      ...args(speculating("deepseek_mtp", 1), speculating("mtp", 3)),
      benchmark: { "chat-template": true },
    },
    "n-gram drafts on decode alone": {
      ...args({}, speculating("ngram", 3)),
      benchmark: { "chat-template": true },
    },
    "flags of the benchmark's client": {
      benchmark: {
        args: { temperature: false, seed: 7 },
        "extra-args": "--metadata a=b c=d --goodput ttft:500",
      },
    },
    "a larger tp on prefill": { prefill: { tp: 4 }, decode: { tp: 2 } },
    "larger blocks on decode, for a uniform model": {
      ...WITH_CONFIG,
      ...args({ "block-size": 16 }, { "block-size": 64 }),
    },
    "more GPUs than KV heads": { ...WITH_CONFIG, decode: { tp: 4 } },
    "a scaled RoPE": {
      ...WITH_CONFIG,
      ...args({
        "max-model-len": "8K",
        "hf-overrides": { rope_scaling: { factor: 4 } },
      }),
    },
    "NIXL inside a MultiConnector": args(
      {},
      {
        "kv-transfer-config": {
          ...nixl,
          kv_connector: "MultiConnector",
          kv_connector_extra_config: { connectors: [nixl] },
        },
      },
    ),
    "flags that a config file may complete": args(
      { config: "/etc/vllm.yaml" },
      { "kv-cache-dtype": "fp8" },
    ),
    "the handler's older parameters": routed([
      DECIDER,
      handler({ DeciderPluginName: "always" }),
    ]),
    "a renamed profile": routed(
      [
        DECIDER,
        handler({
          deciders: { prefill: "always" },
          profiles: { prefill: "read" },
        }),
      ],
      "read",
    ),
    "a label selector for a role": routed([DECIDER, HANDLER], "prefill", {
      type: "label-selector-filter",
      parameters: {
        matchExpressions: [
          { key: "llm-d.ai/role", operator: "NotIn", values: ["decode"] },
        ],
      },
    }),
    "a late decider, on a router that sorts them": {
      "router-version": "v0.10.0",
      ...routed([HANDLER, DECIDER]),
    },
    "a threshold below the prompts' length": routed([
      {
        name: "always",
        type: "prefix-based-pd-decider",
        parameters: { nonCachedTokens: 16 },
      },
      HANDLER,
    ]),
    "KV events from engines with their own nodes": {
      ...args({ "kv-events-config": { enable_kv_cache_events: true } }),
    },
    "KV events that engines on one node send to a subscriber": {
      decode: {
        workers: 2,
        args: {
          "kv-events-config": {
            enable_kv_cache_events: true,
            endpoint: "tcp://indexer:5557",
          },
        },
      },
    },
    "lower-case variables that the scripts leave alone": {
      env: { A: { expand: "${my_tag} ${http_proxy} ${no_proxy}" } },
    },
    "an exclusion in another spelling": {
      matrix: {
        axes: { "decode.args.enforce-eager": [true, false] },
        exclude: [{ "decode.args.enforce-eager": "no" }],
      },
    },
    "one label that overrides another axis": {
      matrix: {
        axes: {
          mode: { wide: { "decode.tp": 4 }, plain: {} },
          "decode.tp": [1, 2],
        },
      },
    },
    "plugins that EPP adds by itself": {
      featureGates: ["flowControl"],
      flowControl: {
        maxBytes: "1Gi",
        priorityBands: [
          { priority: 1, orderingPolicyRef: "fcfs-ordering-policy" },
        ],
        saturationDetector: { pluginRef: "utilization-detector" },
      },
      requestHandler: { parsers: [{ pluginRef: "openai-parser" }] },
    },
  }),
)("%s", (_, job) => {
  const files = {
    "recipes/clusters/four.yaml": "gpus-per-node: 4",
    "recipes/base.yaml": BASE,
    "recipes/model.json": JSON.stringify(MODEL),
    "recipes/jobs/job.yaml": { extends: "../base.yaml", ...job },
  };
  expect(messagesOf(files)).toBe("");
});
