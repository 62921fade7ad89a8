// The model against real vLLM. docs/reference/memory.md says how the figures were taken.
import { expect, test } from "vitest";
import { verdictOf } from "../../src/engines/vllm/memory/verdict.js";
import { weightsOf, type Stage } from "../../src/models/weights.js";
import { GIB, MIB } from "../../src/recipe/scalars.js";
import { MODELS, configOf, estimateOf, fixture } from "./support.js";

type Boot = [string, string, number, number, number, number | null];
type Rank = [
  string,
  number,
  number,
  number,
  number,
  boolean,
  number,
  number | null,
];

test.each<Boot>(fixture("boots"))(
  "a boot of %s %s",
  (model, flags, weights, kv, tokens, afterTrafficMiB) => {
    const estimate = estimateOf(model, flags);
    expect(verdictOf(estimate).fits).toBe(true);
    expect(Math.abs(estimate.weightsBytes / weights - 1)).toBeLessThan(0.005);
    expect(Math.abs(estimate.kvBytes - kv)).toBeLessThan(GIB);
    expect(
      estimateOf(model, `--kv-cache-memory-bytes ${kv} ${flags}`).kvTokens,
    ).toBe(tokens);
    if (afterTrafficMiB === null) return;
    expect(estimate.footprintBytes).toBeGreaterThanOrEqual(
      afterTrafficMiB * MIB,
    );
    expect(estimate.footprintBytes).toBeLessThanOrEqual(
      afterTrafficMiB * MIB + 4 * GIB,
    );
  },
);

test.each<Rank>(fixture("ranks"))(
  "%s at tp %i, pp %i, stage %i, dp %i, expert parallel %s",
  (model, tp, pp, stage, dp, expertParallel, bytes, blocksIn40Gib) => {
    const flags = `--max-model-len 8192 --kv-cache-memory-bytes 40G ${model.includes("V4") ? "--kv-cache-dtype fp8" : ""}`;
    const { ranks, blocks } = estimateOf(model, flags, {
      tp,
      pp,
      dp,
      expertParallel,
    });
    expect(
      Math.abs(ranks[stage]!.stage.parameterBytes / bytes - 1),
    ).toBeLessThan(0.01);
    // Blocks were counted for whole models only.
    expect(blocksIn40Gib && blocks).toBe(blocksIn40Gib);
  },
);

const ONE = { tp: 1, pp: 1, dp: 1, expertParallel: false };
const bytesOf = (config: object, sharding: object = {}) =>
  (weightsOf(configOf(config), { ...ONE, ...sharding }) as Stage[])[0]!
    .parameterBytes;

// Llama 3.1 8B has so many elements in its layers' attention and networks.
const [ATTENTION, NETWORKS] = [1_342_177_280, 5_637_144_576];
const NVFP4 = { quant_method: "modelopt", quant_algo: "NVFP4" };
const INT4 = {
  targets: ["Linear"],
  weights: { num_bits: 4, type: "int", group_size: 32 },
};

test.each([
  [{ quant_method: "fp8" }, 1, 1],
  [
    { quant_method: "gptq", bits: 4, group_size: 128 },
    0.5 + 2 / 128,
    0.5 + 2 / 128,
  ],
  [
    {
      quant_method: "awq",
      bits: 4,
      group_size: 128,
      modules_to_not_convert: ["self_attn"],
    },
    2,
    0.5 + 2.5 / 128,
  ],
  [{ ...NVFP4, ignore: ["model.layers.*.self_attn*"] }, 2, 0.5625],
  [
    {
      quant_method: "compressed-tensors",
      config_groups: { a: INT4 },
      ignore: ["re:.*mlp\\.(gate|up|down)_proj"],
    },
    0.5625,
    2,
  ],
])(
  "%j stores attention in %d bytes and networks in %d",
  (quantization_config, attention, networks) => {
    const plain = MODELS["Llama-3.1-8B"]!;
    const saved = ATTENTION * (2 - attention) + NETWORKS * (2 - networks);
    expect(bytesOf({ ...plain, quantization_config })).toBe(
      bytesOf(plain) - saved,
    );
  },
);

test("redundant experts and draft layers add their tensors", () => {
  const [model, layout] = [
    MODELS["DeepSeek-R1"]!,
    { dp: 32, expertParallel: true },
  ];
  const expert = 3 * 7168 * 2048 * (1 + 4 / 128 ** 2);
  expect(
    bytesOf(model, { ...layout, redundantExperts: 32 }) -
      bytesOf(model, layout),
  ).toBe(58 * expert);
  const longer = bytesOf({ ...model, num_hidden_layers: 62 }, layout);
  expect(bytesOf(model, { ...layout, drafts: true })).toBe(
    longer + 2 * 7168 * 7168 * 2,
  );
});

test.each([
  [{ model_type: "novel" }, "does not know the architecture `novel`"],
  [{ vocab_size: null }, "has no `vocab_size`"],
  [{ intermediate_size: "wide" }, "`intermediate_size` that is not a size"],
  [{ quantization_config: { quant_method: "gguf" } }, "quantised as `gguf`"],
  [
    { quantization_config: { quant_method: "fp8", ignore: ["re:("] } },
    "regular expression",
  ],
])("no figure is guessed for %j", (change, reason) => {
  expect(estimateOf({ ...MODELS["Llama-3.1-8B"], ...change })).toMatchObject({
    reason: expect.stringContaining(reason),
  });
});

// Each is the default configuration of a class in Transformers, which counted the parameters.
test.each<[string, number, object]>(fixture("parameters"))(
  "%s has %d parameters",
  (_, parameters, config) => {
    // OPT's learned positions, 1.3% of it, are not counted.
    expect(Math.abs(bytesOf(config) / 2 / parameters - 1)).toBeLessThan(0.015);
  },
);

test("a pooling model is loaded without its head", () => {
  const model = MODELS["Llama-3.1-8B"]!;
  const scorer = {
    ...model,
    architectures: ["LlamaForSequenceClassification"],
  };
  const weights = estimateOf(model).weightsBytes - 128_256 * 4096 * 2;
  expect(estimateOf(model, "--runner pooling").weightsBytes).toBe(weights);
  expect(estimateOf(scorer).weightsBytes).toBe(weights);
});

test("the throughput mode doubles the default batch", () => {
  const { inputs } = estimateOf(
    "Llama-3.1-8B",
    "--performance-mode throughput",
  );
  expect([inputs.batchTokens, inputs.requests]).toEqual([16_384, 2048]);
});

test("with LMCache, sliding layers keep every token", () => {
  const tokens = (flags: string) => estimateOf("gemma-3-1b", flags).kvTokens;
  const whole = tokens("--disable-hybrid-kv-cache-manager");
  expect(
    tokens('--kv-transfer-config {"kv_connector":"LMCacheConnectorV1"}'),
  ).toBe(whole);
  expect(whole).toBeLessThan(tokens(""));
});

test("with the window off, every layer keeps every token, up to that window", () => {
  const off = estimateOf("gemma-3-1b", "--disable-sliding-window");
  // 26 layers, each with one key and one value of 256 16-bit numbers.
  expect([off.length, off.kvTokens]).toEqual([512, off.kvBytes / (26 * 1024)]);
});

test("a length past the model's own is noted", () => {
  const notes = (length: number) =>
    estimateOf("Llama-3.1-8B", `--max-model-len ${length}`).notes;
  expect([notes(131_072), notes(131_073)]).toEqual([
    [],
    [expect.stringContaining("own 131,072 tokens")],
  ]);
});

test("weights that the loader quantises get no figure", () => {
  expect(
    estimateOf("Llama-3.1-8B", "--load-format bitsandbytes"),
  ).toMatchObject({
    reason: expect.stringContaining("--load-format bitsandbytes"),
  });
});
