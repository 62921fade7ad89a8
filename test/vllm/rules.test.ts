// Each rule's own mistake and fix are in src/project/explain/examples.yaml. These are what the rules share.
import { describe, expect, test } from "vitest";
import { planExample } from "../../src/project/explain/example.js";
import { renderProject } from "../../src/project/render.js";

const verdicts = (text: string, model?: string, of?: "host") =>
  planExample({ model, of }, text)
    .diagnostics.filter(({ code }) => code !== "idle-gpus")
    .map(({ severity, code }) => `${severity} ${code}`);

const OVERLAP = "aggregated: { args: { enable-dbo: true } }";

describe("versions", () => {
  test.each([
    ['"0.26.1"', ["error partial-prefills"]],
    ['"0.12"', ["error partial-prefills"]],
    ['"0.27"', ["warning partial-prefills"]],
    ["null", ["warning partial-prefills"]],
    ['"0.29"', []],
    ['"0.9.2"', []],
  ])("a rule that ends at 0.26, with version %s", (version, expected) => {
    const text = `vllm-version: ${version}\naggregated: { args: { max-num-partial-prefills: 2 } }`;
    expect(verdicts(text)).toEqual(expected);
  });

  test.each([
    ['"0.14"', "VLLM_ATTENTION_BACKEND", undefined],
    ['"0.26"', "VLLM_ALL2ALL_BACKEND", "use the flag `all2all-backend`"],
    ["nightly", "VLLM_USE_FLASHINFER_MOE_FP4", "use the flag `moe-backend`"],
    ['"0.26"', "VLLM_USE_DEEPGEMM", "did you mean `VLLM_USE_DEEP_GEMM`?"],
    [
      '"0.26"',
      "VLLM_PP_TRANSPORT",
      "remove it, or use vLLM 0.35, which reads it",
    ],
    ["null", "VLLM_USE_DIRECT_DCP_A2A", undefined],
  ])("in %s, %s", (version, name, hint) => {
    const { diagnostics } = planExample(
      {},
      `vllm-version: ${version}\nallow: [unknown-version]\nenv: { ${name}: "1" }`,
    );
    expect(diagnostics.map((d) => d.hint)).toEqual(hint ? [hint] : []);
  });
});

test.each([
  [
    "a dotted key",
    "gpu: h200\naggregated: { extra-args: --attention-config.backend cutlass_mla }",
    "error attention-back-end",
  ],
  [
    "a key of a JSON flag",
    "gpu: h200\naggregated: { args: { kernel-config: { moe_backend: flashinfer_trtllm } } }",
    "error expert-kernel-card",
  ],
  [
    "a flag for a key",
    "aggregated: { args: { spec-method: eagle3, spec-tokens: 2 } }",
    "error speculation-incomplete",
  ],
  [
    "that a flag wins over its key with hyphens",
    "aggregated: { args: { spec-tokens: 1, speculative-config: { method: ngram, num-speculative-tokens: 4, rejection_sample_method: synthetic, synthetic_acceptance_length: 3 } } }",
    "error synthetic-acceptance",
  ],
  [
    "the value of a key with hyphens",
    "aggregated: { args: { speculative-config: { method: suffix, suffix-decoding-max-tree-depth: 0 } } }",
    "error refused-value",
  ],
  [
    "a wrapped connector",
    "env: { UCX_TLS: ^cuda }\naggregated: { args: { kv-transfer-config: { kv_connector: MultiConnector, kv_role: kv_both, kv_connector_extra_config: { connectors: [{ kv_connector: NixlConnector }] } } } }",
    "warning ucx-transports",
  ],
  [
    "the small batch of a low-latency back end",
    "aggregated: { args: { all2all-backend: deepep_low_latency, max-num-seqs: 512 } }",
    "error batch-below-sequences",
  ],
  [
    "the default of a batch",
    "aggregated: { args: { speculative-config: { method: dflash, model: d, num_speculative_tokens: 15 } } }",
    "error draft-slots",
  ],
])("a rule sees %s", (_, text, expected) => {
  expect(verdicts(text)).toEqual([expected]);
});

test.each([
  [
    "a file of flags",
    "aggregated: { args: { enable-dbo: true, config: /etc/vllm.yaml } }",
    undefined,
  ],
  [
    "a value from the node",
    'prefill: {}\ndecode: {}\nenv: { UCX_TLS: { expand: "${TLS}" } }',
    undefined,
  ],
  [
    "a removed variable",
    "env: { VLLM_ALL2ALL_BACKEND: pplx }\naggregated: { env: { VLLM_ALL2ALL_BACKEND: null } }",
    undefined,
  ],
  [
    "an overridden model",
    "aggregated: { args: { hf-overrides: { num_experts: 60 }, enable-eplb: true, eplb-config: { num_redundant_experts: 4 } } }",
    "experts",
  ],
  [
    "a release that fixes it",
    'vllm-version: "0.35"\naggregated: { tp: 8, enable-expert-parallel: false }',
    "fp8",
  ],
  [
    "the start of a Slurm option",
    "slurm: { options: { reserv: weekly }, srun-options: { no-container-mount-home: true } }",
    undefined,
  ],
  [
    "an image file",
    "container: { runtime: pyxis, image: images.d/vllm.sqsh }",
    undefined,
  ],
  [
    "the job's own model",
    "benchmark: { extra-args: --model=org/model }",
    undefined,
  ],
])("nothing is said of %s", (_, text, model) => {
  expect(verdicts(text, model)).toEqual([]);
});

test.each([
  [
    "slurm: { options: { gpus: 8 } }\naggregated: { nodes: 2 }",
    "error does-not-fit",
  ],
  ["slurm: { srun-options: { gpus-per-task: 1 } }", "error does-not-fit"],
  [
    "prefill: { env: { VLLM_KV_CACHE_LAYOUT: NHD } }\ndecode: {}",
    "warning prefill-decode-risk",
  ],
  [
    "aggregated: { args: { skip-tokenizer-init: true } }",
    "error flag-conflict",
  ],
  ["aggregated: { args: { runner: pooling } }", "error flag-conflict"],
  ["slurm: { options: { mpi: pmix } }", "error misspelt-slurm-option"],
  [
    "slurm: { options: { mem: 1G, mem-per-gpu: 1G } }",
    "error conflicting-keys",
  ],
  ["benchmark: { extra-args: --model org/other }", "error other-target"],
  [
    "benchmark: { extra-args: --base_url=http://localhost:8000 }",
    "error other-target",
  ],
  ['env: { CACHE: { expand: "${HOME/cache" } }', "error bad-value"],
])("%s", (text, expected) => {
  expect(verdicts(text)).toEqual([expected]);
});

test.each([
  ["args: { spec-method: ngram }", "error speculation-incomplete"],
  ["env: { VLLM_USE_V1: 1 }", "warning unread-variable"],
  ['env: { KEY: { expand: "${KEY" } }', "error bad-value"],
])("a seat with %s", (keys, expected) => {
  expect(verdicts(`seats: { chat: { ${keys} } }`, undefined, "host")).toEqual([
    expected,
  ]);
});

test("a seat's `kv-cache` may not be left empty", () => {
  expect(
    verdicts("seats:\n  chat:\n    kv-cache:\n", undefined, "host"),
  ).toContain("error ambiguous-value");
});

describe("allow", () => {
  test.each([
    ["[overlap-back-end]", ["error overlap-back-end", "error bad-value"]],
    ["{ overlap-back-end: null }", ["error overlap-back-end"]],
    ["{ overlap-back-end: false }", ["error bad-value"]],
    [
      "{ overlap-back-end: patched, does-not-fit: it does }",
      ["error bad-value"],
    ],
    [
      "{ overlap-backend: patched }",
      ["error overlap-back-end", "error unknown-name"],
    ],
  ])("%s does not let the job pass", (allow, expected) => {
    expect(verdicts(`${OVERLAP}\nallow: ${allow}`)).toEqual(
      expect.arrayContaining(expected),
    );
  });

  test.each([
    [undefined, OVERLAP, "jobs"],
    ["host", "seats: { chat: { args: { enable-dbo: true } } }", "hosts"],
  ] as const)(
    "a reason silences a rule, and stands in the review of %s",
    (of, text, folder) => {
      const plan = planExample(
        { of },
        `${text}\nallow: { overlap-back-end: our <b>image</b> has it }`,
      );
      expect(plan.diagnostics).toEqual([]);
      const files = renderProject(plan);
      expect(
        JSON.parse(files.get(`${folder}/example/plan.json`)!.text).allowed,
      ).toEqual({
        "overlap-back-end": "our <b>image</b> has it",
      });
      expect(files.get(`${folder}/example/README.md`)!.text).toContain(
        "**Allowed:** `overlap-back-end`: `our <b>image</b> has it`",
      );
    },
  );
});

describe("mistakes beside the examples", () => {
  const role = (keys: string) => `aggregated: { ${keys} }`;
  const args = (flags: string, sizes = "tp: 8") =>
    role(`${sizes}, args: { ${flags} }`);
  const drafting = (keys: string) =>
    args(`speculative-config: { num_speculative_tokens: 2, ${keys} }`);
  const quantized = (config: string, tp: number) =>
    role(
      `tp: ${tp}, enable-expert-parallel: false, args: { hf-overrides: { quantization_config: ${config} } }`,
    );
  const scheme = (keys: string) =>
    `{ quant_method: compressed-tensors, config_groups: { a: { ${keys} } } }`;
  const yarn = (length: number) =>
    args(
      `max-model-len: ${length}, hf-overrides: { rope_scaling: { rope_type: yarn, factor: 2, original_max_position_embeddings: 32768 } }`,
    );
  const synthetic = (rates: string) =>
    drafting(
      `method: mtp, rejection_sample_method: synthetic, synthetic_acceptance_rates: ${rates}`,
    );
  const long = (value: number) =>
    `env: { VLLM_ALLOW_LONG_MAX_MODEL_LEN: ${value} }\n${args("max-model-len: 65536")}`;
  const split = (config: string, model: string) =>
    [
      "warning split-quantized-block",
      model,
      quantized(config, 8),
      quantized(config, 4),
    ] as const;
  const W8A8 = quantized(
    scheme(
      "weights: { type: int, num_bits: 8 }, input_activations: { type: int, num_bits: 8 }",
    ),
    8,
  );

  test.each<readonly [string, string | undefined, string, string]>([
    split("{ quant_method: gptq, bits: 4, group_size: 128 }", "dense"),
    split(
      scheme("weights: { type: int, num_bits: 4, group_size: 128 }"),
      "dense",
    ),
    split(
      scheme(
        "weights: { type: float, num_bits: 8, block_structure: [128, 128] }",
      ),
      "experts",
    ),
    [
      "warning format-card",
      "dense",
      `gpu: b200\n${W8A8}`,
      `gpu: h200\n${W8A8}`,
    ],
    ["error model-mismatch", "experts", yarn(65_537), yarn(65_536)],
    ["error model-mismatch", "experts", long(0), long(1)],
    [
      "error draft-parallel-size",
      undefined,
      drafting(
        "method: draft_model, model: small, draft_tensor_parallel_size: 1",
      ),
      drafting("method: eagle3, model: small, draft_tensor_parallel_size: 1"),
    ],
    [
      "error synthetic-acceptance",
      undefined,
      synthetic("[0.5, 0.9]"),
      synthetic("[0.9, 0.5]"),
    ],
    [
      "error expert-kernel-format",
      "gpt-oss",
      args("moe-backend: cutlass"),
      args("moe-backend: marlin"),
    ],
    [
      "error unsplit-size",
      "hybrid",
      args("hf-overrides: { n_groups: 4 }"),
      args("hf-overrides: { n_groups: 1 }"),
    ],
    [
      "error context-parallel-setting",
      "deepseek-v4",
      args("kv-cache-dtype: fp8, decode-context-parallel-size: 2"),
      args("kv-cache-dtype: fp8"),
    ],
    [
      "error attention-back-end",
      undefined,
      args("attention-backend: TOKENSPEED_MLA, kv-cache-dtype: bfloat16"),
      args("attention-backend: TOKENSPEED_MLA, kv-cache-dtype: fp8"),
    ],
    [
      "error executor-conflict",
      undefined,
      args("ray-workers-use-nsight: true"),
      args("ray-workers-use-nsight: true, distributed-executor-backend: ray"),
    ],
    [
      "warning idle-all2all-back-end",
      undefined,
      args("all2all-backend: deepep_low_latency"),
      args("all2all-backend: deepep_low_latency", "dp: 8"),
    ],
    [
      "warning dropped-graphs",
      "experts",
      args("compilation-config: { mode: 0, cudagraph_mode: PIECEWISE }"),
      args("compilation-config: { mode: 0, cudagraph_mode: FULL_DECODE_ONLY }"),
    ],
    [
      "warning uncaptured-batch",
      undefined,
      args(
        "cudagraph-capture-sizes: [8], speculative-config: { method: mtp, num_speculative_tokens: 1 }",
      ),
      args("cudagraph-capture-sizes: [8]"),
    ],
    [
      "warning uncaptured-batch",
      undefined,
      args("cudagraph-capture-sizes: [8], spec-method: mtp, spec-tokens: 1"),
      args("cudagraph-capture-sizes: [8]"),
    ],
    [
      "warning uncaptured-batch",
      undefined,
      args(
        "cudagraph-capture-sizes: [8], speculative-config: { method: mtp, num-speculative-tokens: 1 }",
      ),
      args("cudagraph-capture-sizes: [8]"),
    ],
    [
      "warning connector-without-groups",
      "gemma2",
      args(
        "kv-transfer-config: { kv_connector: LMCacheConnectorV1, kv_role: kv_both }",
        "tp: 8, enable-expert-parallel: false",
      ),
      role("tp: 8, enable-expert-parallel: false"),
    ],
    [
      "warning loose-lengths",
      undefined,
      "benchmark: { args: { random-prefix-len: 512 } }",
      "benchmark: { shared-prefix: 512 }",
    ],
    [
      "warning small-allocation",
      undefined,
      "slurm: { options: { cpus-per-task: 1 } }",
      "slurm: { options: { cpus-per-task: 32 } }",
    ],
    [
      "error bad-value",
      undefined,
      "slurm: { options: { gres: 8 } }",
      'slurm: { options: { gres: "gpu:8" } }',
    ],
  ])("%s: %s, %s", (expected, model, bad, good) => {
    expect([verdicts(bad, model), verdicts(good, model)]).toEqual([
      [expected],
      [],
    ]);
  });

  test("Triton's latent attention has no FP8 cache on an A100", () => {
    const on = (gpu: string) =>
      verdicts(
        `gpu: ${gpu}\n${args("attention-backend: TRITON_MLA, kv-cache-dtype: fp8")}`,
      );
    expect([on("a100-80gb"), on("h200")]).toEqual([
      ["error fp8-cache-card"],
      [],
    ]);
  });
});

test.each([
  ["safetensors", true],
  ["runai_streamer", false],
])("a seat's model in object storage, read as %s", (format, isRefused) => {
  const text = `seats: { chat: { model: "s3://models/chat", args: { load-format: ${format} } } }`;
  expect(
    verdicts(text, undefined, "host").includes("error feature-conflict"),
  ).toBe(isRefused);
});
