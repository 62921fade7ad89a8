// Mistakes that no engine finds before it has its GPUs, each beside its nearest valid job.
import { expect, test } from "vitest";
import { MODELS } from "../models/support.js";
import { jobFiles, plansOf } from "../support/jobs.js";
import { planFiles, renderFiles } from "../support/project.js";

const ONE = { "enable-expert-parallel": false };
const LIMIT = "SGLANG_DEEPEP_NUM_MAX_DISPATCH_TOKENS_PER_RANK";
const SIZES = { num_hidden_layers: 2, vocab_size: 1024 };
const CONFIGS: Record<string, object> = {
  dense: { ...MODELS["Llama-3.1-70B"], ...SIZES },
  fp8: { ...MODELS["DeepSeek-R1"], num_hidden_layers: 4 },
  windows: MODELS["gpt-oss-120b"],
  delta: { model_type: "qwen3_next" },
};

/** Of a job with SGLang, as `severity code: message`. */
function said({ config, gpu = "b200", load = [8], ...job }: any): string {
  const files = {
    ...jobFiles(
      {
        engine: "sglang",
        allow: ["idle-gpus", "raw-speculation", "fit-unknown"],
        benchmark: { isl: 1024, osl: 128, concurrency: load },
        ...(config && { model: { name: "org/m", config: "../m.json" } }),
        ...job,
      },
      { gpu },
    ),
    "recipes/m.json": JSON.stringify(CONFIGS[config] ?? {}),
  };
  return planFiles(files)
    .diagnostics.map((d) => `${d.severity} ${d.code}: ${d.message}`)
    .join("\n");
}

const role = (args: object, own: object = {}) => ({
  aggregated: { dp: 8, ...own, args },
});
const deepep = (args: object, own?: object) =>
  role({ "moe-a2a-backend": "deepep", "cuda-graph-max-bs": 64, ...args }, own);
const split = (prefill: object, decode: object) => ({
  prefill: { ...ONE, ...prefill },
  decode: { ...ONE, ...decode },
});
const NEXTN = { "speculative-algorithm": "NEXTN" };
const FLASHINFER = { "attention-backend": "flashinfer" };
const pages = (size: number) =>
  split(
    { args: { "page-size": size, "prefill-attention-backend": "trtllm_mha" } },
    { args: { "page-size": size } },
  );
const EAGLE = { method: "eagle3", num_speculative_tokens: 3 };
const draft = (args: object) => ({ engine: "vllm", ...role(args) });
const lowLatency = (tokens: number) => ({
  engine: "vllm",
  ...role({
    "all2all-backend": "deepep_low_latency",
    "max-num-batched-tokens": tokens,
  }),
});
const kv = (more: object = {}, args: object = {}) => ({
  router: { kind: "dynamo", args: { "router-mode": "kv", ...args }, ...more },
});
const lazy = (value: unknown) => ({
  engine: "vllm",
  ...role({
    "kv-transfer-config": {
      kv_connector: "SimpleCPUOffloadConnector",
      kv_role: "kv_both",
      kv_connector_extra_config: { lazy_offload: value },
    },
  }),
});

test.each<[RegExp, object, object]>([
  [
    /^warning queued-benchmark: .*at most 48 .*engine picks.*concurrency 64/,
    { ...role(NEXTN), load: [32, 64] },
    { ...role(NEXTN), load: [48] },
  ],
  [
    /^warning queued-benchmark: .*at most 56 /,
    { ...role({ "max-running-requests": 60 }), load: [60] },
    {
      ...role({ "max-running-requests": 60 }, ONE),
      load: [60],
      aggregated: { dp: 2, ...ONE, args: { "max-running-requests": 30 } },
    },
  ],
  [
    /^warning queued-benchmark: the decode/,
    { ...split({}, { args: NEXTN }), load: [64] },
    { ...split({}, { args: { "max-running-requests": 48 } }), load: [64] },
  ],
  [
    /^warning queued-benchmark/,
    { engine: "vllm", ...role({ "max-num-seqs": 4 }), load: [33] },
    { engine: "vllm", ...role({ "max-num-seqs": 4 }), load: [32] },
  ],
  [
    /^error no-request-slots/,
    role({ "max-running-requests": 4 }),
    role({ "max-running-requests": 8 }),
  ],
  [
    /^error no-request-slots: .*48/,
    role(NEXTN, { dp: 64 }),
    role(NEXTN, { dp: 32 }),
  ],
  [
    /^error dispatch-limit: .*at most 1,024/,
    { ...deepep({}), env: { [LIMIT]: 2048 } },
    { ...deepep({}), env: { [LIMIT]: 1024 } },
  ],
  [
    /^warning dispatch-limit: .*so in SGLang 0.5.16/,
    { ...deepep({}), "engine-version": "0.5.12", env: { [LIMIT]: 2048 } },
    deepep({}),
  ],
  [
    /^error dispatch-limit: .*chunk of prompts has 1,024/,
    deepep({ "deepep-mode": "low_latency" }),
    deepep({ "deepep-mode": "low_latency", "chunked-prefill-size": 1024 }),
  ],
  [
    /^error dispatch-limit: .*graph, of 512 requests/,
    deepep({ "cuda-graph-max-bs": null }),
    deepep({ "cuda-graph-max-bs": null, "max-running-requests": 1024 }),
  ],
  [
    /^error dispatch-limit: .*64 requests × 4/,
    deepep({ ...NEXTN, "max-running-requests": 512 }),
    deepep({ ...NEXTN, "max-running-requests": 512 }, { tp: 2, dp: 4 }),
  ],
  [
    /^warning dispatch-limit: at the top/,
    { ...deepep({}), load: [2048] },
    { ...deepep({ "deepep-mode": "normal" }), load: [2048] },
  ],
  [
    /^warning dispatch-limit: .*NVSHMEM_QP_DEPTH` of 1,026/,
    lowLatency(512),
    lowLatency(511),
  ],
  [
    /^warning dispatch-limit: .*but it is 2,048/,
    { ...lowLatency(1024), env: { NVSHMEM_QP_DEPTH: 2048 } },
    { ...lowLatency(1024), env: { NVSHMEM_QP_DEPTH: 4096 } },
  ],
  [
    /^error bad-flag-value: .*at most 1, but is 85/,
    role({ "mem-fraction-static": 85 }),
    role({ "mem-fraction-static": 0.85 }),
  ],
  [
    /^warning prefill-decode-risk: .*page size/,
    { config: "dense", ...split({ args: FLASHINFER }, {}) },
    { config: "dense", gpu: "h200", ...split({ args: FLASHINFER }, {}) },
  ],
  [/^warning prefill-decode-risk: .*page size/, pages(1), pages(32)],
  [
    /^warning unknown-flag-value: `zzz`/,
    role({ "attention-backend": { expand: "${A:-zzz}" } }),
    role({ "attention-backend": { expand: "${A:-fa3}" } }),
  ],
  [
    /^error speculation-incomplete: .*needs a draft/,
    draft({ "speculative-config": { expand: JSON.stringify(EAGLE) } }),
    draft({
      "speculative-config": {
        expand: JSON.stringify({ ...EAGLE, model: "${S}/d" }),
      },
    }),
  ],
  [
    /^error bad-json/,
    draft({ "speculative-config": { expand: "{method}" } }),
    draft({ "speculative-config": { expand: "${ALL}" } }),
  ],
  [
    /^error flag-conflict: NVFP4/,
    deepep({ "moe-runner-backend": "flashinfer_cutedsl" }),
    split(
      {},
      deepep(
        { "moe-runner-backend": "flashinfer_cutedsl" },
        { "enable-expert-parallel": true },
      ).aggregated,
    ),
  ],
  [
    /^error flag-conflict: .*from DeepEP/,
    deepep({ "moe-runner-backend": "flashinfer_trtllm" }),
    deepep({ "moe-runner-backend": "deep_gemm" }),
  ],
  [
    /^error split-quantized-block: an expert's 2048 columns over 32/,
    { config: "fp8", aggregated: { tp: 32, ...ONE } },
    { config: "fp8", aggregated: { tp: 16, ...ONE } },
  ],
  [
    /^error split-quantized-block: the MLP's 18432 columns over 32/,
    { config: "fp8", ...role({}, { dp: 32 }) },
    { config: "fp8", ...role({ "moe-dense-tp-size": 1 }, { dp: 32 }) },
  ],
  [
    /^error model-mismatch: 256 experts/,
    { config: "fp8", ...role({}, { dp: 12 }) },
    { config: "fp8", ...role({ "ep-num-redundant-experts": 8 }, { dp: 12 }) },
  ],
  [
    /^error prefill-decode-mismatch: .*sliding-window/,
    { config: "windows", ...split({}, { tp: 4 }) },
    { config: "dense", ...split({}, { tp: 4 }) },
  ],
  [
    /^error prefill-decode-mismatch: .*divide/,
    split({ tp: 3 }, { tp: 4 }),
    split({ tp: 2 }, { tp: 4 }),
  ],
  [
    /^warning prefill-decode-risk: .*page size/,
    split({}, { args: { "attention-backend": "trtllm_mha" } }),
    split({}, { args: { "attention-backend": "fa3" } }),
  ],
  [
    /^error flag-conflict: EAGLE3 needs a draft/,
    role({ "speculative-algorithm": "eagle3" }),
    role({
      "speculative-algorithm": "EAGLE3",
      "speculative-draft-model-path": "/d",
    }),
  ],
  [
    /^error flag-conflict: NEXTN needs a draft/,
    { config: "dense", aggregated: { args: NEXTN } },
    { config: "fp8", ...role(NEXTN) },
  ],
  [
    /^error flag-conflict: .*gated-delta/,
    { config: "delta", ...role({ "attention-backend": "flashinfer" }) },
    {
      config: "delta",
      gpu: "h200",
      ...role({ "attention-backend": "flashinfer" }),
    },
  ],
  [
    /^warning blind-cache-routing: .*publishes no/,
    { ...kv(), ...role({}) },
    { ...kv({}, { "router-kv-events": false }), ...role({}) },
  ],
  [
    /^warning blind-cache-routing: .*prefill publishes no/,
    { ...kv({ "kv-events": "decode" }), ...split({}, {}) },
    { ...kv({ "kv-events": "prefill" }), ...split({}, {}) },
  ],
  [
    /^warning blind-cache-routing: .*cache off/,
    {
      ...kv({ "kv-events": "aggregated" }),
      ...role({ "disable-radix-cache": true }),
    },
    { ...kv(), ...role({ "kv-events-config": { publisher: "zmq" } }) },
  ],
  [/^warning false-as-text: .*lazy_offload/, lazy("False"), lazy(false)],
  [
    /^warning false-as-text/,
    role({ "model-loader-extra-config": { enable_multithread_load: "false" } }),
    role({ "model-loader-extra-config": { enable_multithread_load: false } }),
  ],
])("%s", (expected, bad, good) => {
  expect(said(bad)).toMatch(expected);
  expect(said(good)).toBe("");
});

test.each([
  ["sglang", { "max-model-len": 4096 }, "use `context-length`"],
  ["sglang", { "enable-prefix-caching": false }, "`disable-radix-cache`"],
  ["sglang", { "cudagraph-metrics": true }, "no counterpart"],
  ["vllm", { "mem-fraction-static": 0.8 }, "use `gpu-memory-utilization`"],
  ["vllm", { "speculative-num-steps": 3 }, "use `spec"],
])("under %s, %j is an error that says %s", (engine, args, hint) => {
  const job = { engine, allow: "idle-gpus", ...role(args) };
  expect(planFiles(jobFiles(job)).diagnostics).toMatchObject([
    {
      code: "flag-of-other-engine",
      severity: "error",
      hint: expect.stringContaining(hint),
    },
  ]);
});

test("a dotted key that is expanded joins the JSON that it is laid over", () => {
  const files = {
    ...jobFiles({}),
    "recipes/base.yaml": {
      ...(jobFiles({})["recipes/jobs/job.yaml"] as object),
      ...role({ "speculative-config": EAGLE }),
      allow: ["raw-speculation"],
    },
    "recipes/jobs/job.yaml": {
      extends: "../base.yaml",
      ...role({ "speculative-config.model": { expand: "${S}/d" } }),
    },
  };
  expect(plansOf(files)[0].processes[0].argv).toContain(
    JSON.stringify({ ...EAGLE, model: "${S}/d" }),
  );
  expect(renderFiles(files).get("jobs/job/server.sh")!.text).toContain("${S-}");
});
