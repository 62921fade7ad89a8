import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { GIB, Refusal } from "../../src/recipe/scalars.js";
import {
  bytesForTokens,
  kvBytesPerToken,
  tokensInBytes,
} from "../../src/models/kv.js";
import { parseModelConfig } from "../../src/models/config.js";
import { rigsmith, tempProject } from "../support/project.js";

const parse = (config: object) =>
  parseModelConfig({ path: "config.json", text: JSON.stringify(config) });

const shape = (layers: number, heads: number, kv: number, size: number) => ({
  num_hidden_layers: layers,
  num_attention_heads: heads,
  num_key_value_heads: kv,
  hidden_size: heads * size,
});
const QWEN = { model_type: "qwen2", ...shape(28, 12, 2, 128) };
const LLAMA = shape(32, 32, 8, 128);
const LATENT = {
  num_hidden_layers: 27,
  kv_lora_rank: 512,
  qk_rope_head_dim: 64,
};

// Figures from public vLLM logs: the kvplan package's validation page, vLLM's
// issues 10517, 12330 and 25350, and spark-vllm-docker's issue 396.
test.each([
  [QWEN, {}, 38.54, 1_443_440],
  [LLAMA, {}, 25.91, 212_240],
  [LLAMA, { tp: 2 }, 12.6, 206_464],
  [LLAMA, {}, 2.89, 23_648],
  [LLAMA, {}, 11.12, 91_056],
  [
    { ...shape(48, 32, 4, 64), head_dim: 128 },
    { kvCacheDtype: "fp8" },
    10.55,
    230_528,
  ],
  [
    { ...shape(62, 48, 8, 64), head_dim: 128, attn_type_list: [1, 1] },
    { tp: 2 },
    22.5,
    190_272,
  ],
])("logged point %# holds within its rounding", (config, flags, gib, seen) => {
  const size = kvBytesPerToken(parse(config), flags) as number;
  expect(tokensInBytes((gib - 0.005) * GIB, size, 16)).toBeLessThanOrEqual(
    seen,
  );
  expect(tokensInBytes((gib + 0.005) * GIB, size, 16)).toBeGreaterThanOrEqual(
    seen,
  );
});

test.each([
  ["multi-head", { n_layer: 12, n_head: 12, n_embd: 768 }, {}, 36_864],
  ["multi-query", { ...LLAMA, multi_query: true }, {}, 16_384],
  ["heads repeated past tp", QWEN, { tp: 4 }, 14_336],
  ["latent, whatever tp", LATENT, { tp: 8 }, 31_104],
  ["the longest stage", LATENT, { pp: 2 }, 14 * 576 * 2],
  ["under text_config", { hidden_size: 1, text_config: LLAMA }, {}, 131_072],
  ["a null head_dim", { ...LLAMA, head_dim: null }, {}, 131_072],
  ["float32 weights", { ...LLAMA, torch_dtype: "float32" }, {}, 131_072],
  ["--dtype float32", LLAMA, { dtype: "float32" }, 262_144],
  [
    "a checkpoint's fp8",
    {
      ...LLAMA,
      quantization_config: {
        quant_method: "modelopt",
        kv_cache_scheme: { num_bits: 8, type: "float" },
      },
    },
    {},
    65_536,
  ],
  [
    "a window that is off",
    { ...LLAMA, sliding_window: 4096, use_sliding_window: false },
    {},
    131_072,
  ],
  [
    "layers that are all full",
    { ...LLAMA, sliding_window: 4096, layer_types: ["full_attention"] },
    {},
    131_072,
  ],
  [
    "a window past the model's length",
    { ...LLAMA, sliding_window: 262_144, max_position_embeddings: 131_072 },
    {},
    131_072,
  ],
])("bytes for a token: %s", (_, config, settings, bytes) => {
  expect(kvBytesPerToken(parse(config), settings)).toBe(bytes);
});

test.each([
  [{ sliding_window: 4096 }, "sliding-window"],
  [{ model_type: "gemma3_text" }, "sliding-window"],
  [{ layer_types: ["sliding_attention", "full_attention"] }, "sliding-window"],
  [{ attention_chunk_size: 8192 }, "sliding-window"],
  [{ layer_types: ["linear_attention", "full_attention"] }, "hybrid"],
  [{ full_attention_interval: 4 }, "hybrid"],
  [{ hybrid_override_pattern: "M-M*" }, "hybrid"],
  [{ attn_type_list: [0, 1] }, "hybrid"],
  [{ ...LATENT, index_topk: 2048 }, "sparse"],
  [{ model_type: "xlm-roberta" }, "encoder"],
  [{ ...LATENT, model_type: "minicpm3" }, "unpacked"],
  [{ block_configs: [{}] }, "unequal"],
  [{ num_hidden_layers: null }, "no `num_hidden_layers`"],
])("%j is refused", (extra, reason) => {
  const refusal = kvBytesPerToken(parse({ ...LLAMA, ...extra })) as Refusal;
  expect(refusal.reason).toContain(reason);
});

test("tokens become the fewest whole blocks that hold them", () => {
  const whole = (max: number) => fc.integer({ min: 1, max });
  fc.assert(
    fc.property(whole(1e7), whole(1e6), whole(256), (tokens, size, block) => {
      const bytes = bytesForTokens(tokens, size, block);
      expect(tokensInBytes(bytes, size, block)).toBeGreaterThanOrEqual(tokens);
      expect(tokensInBytes(bytes - 1, size, block)).toBeLessThan(tokens);
    }),
    { seed: 1 },
  );
});

test.each([
  [{}, 4096],
  [{ rope_scaling: { type: "linear", factor: 4 } }, 16_384],
  [{ rope_scaling: { rope_type: "llama3", factor: 8 } }, 4096],
  [
    {
      rope_parameters: {
        rope_type: "yarn",
        factor: 4,
        original_max_position_embeddings: 2048,
      },
    },
    8192,
  ],
])("the native length with %j", (rope, length) => {
  const config = parse({ max_position_embeddings: 4096, ...rope });
  expect(config.nativeLength).toBe(length);
});

describe("the kv command", () => {
  const kv = (text: string | object, flags: string) => {
    const json = typeof text === "string" ? text : JSON.stringify(text);
    const dir = tempProject({ "config.json": json });
    return rigsmith(dir, ["kv", "config.json", ...flags.split(" ")]);
  };

  test("converts both ways", () => {
    const figures = {
      bytesPerToken: 14_336,
      bytes: 1_104_674_816,
      tokens: 77_056,
    };
    for (const given of ["--tokens 77,056", "--bytes 1104674816"]) {
      const { stdout } = kv(QWEN, `${given} --kv-cache-dtype fp8 --json`);
      expect(JSON.parse(stdout)).toMatchObject(figures);
    }
    expect(kv(LLAMA, "--bytes 1GiB --block-size 64").stdout).toBe(
      "bytesPerToken: 131072\nbytes: 1073741824 (1 GiB on each GPU)\ntokens: 8192 (128 blocks of 64)\n",
    );
  });

  test("reads the Infinity that Python writes", () => {
    const text = JSON.stringify(LLAMA).replace("{", '{"limit": [0, Infinity],');
    expect(kv(text, "--tokens 16").stdout).toContain("bytes: 2097152");
  });

  test.each([
    [{ ...LLAMA, sliding_window: 128 }, "--bytes 1GiB", 1, "sliding-window"],
    [LLAMA, "--bytes 1GiB --tp 3", 1, "cannot be split over 3"],
    [LLAMA, "--bytes 1GiB --kv-cache-dtype nvfp4", 1, "`nvfp4` is not known"],
    ['{\n  "a": 1,\n}', "--tokens 1", 1, "config.json:3:1: error[bad-model"],
    ['{\n  "n_layer": 1.5}', "--tokens 1", 1, "config.json:2:3:"],
    ["[]", "--tokens 1", 1, "JSON object"],
    [LLAMA, "--json", 2, "give --bytes"],
    [LLAMA, "--bytes 1GiB --tokens 1", 2, "cannot be used with"],
    [LLAMA, "--bytes 22GB", 2, "22 GiB"],
    [LLAMA, "--tokens 0", 2, "at least 1"],
  ])("prints no number for %j with %s", (config, flags, status, message) => {
    const result = kv(config, flags);
    expect(result).toMatchObject({ status, stdout: "" });
    expect(result.stderr).toContain(message);
  });
});

test.each([
  [shape(40, 40, 10, 128), { tp: 4 }, "10 KV heads"],
  [QWEN, { tp: 3 }, "2 KV heads"],
  [QWEN, { pp: 40 }, "28 layers"],
])(
  "no size is given for a split that vLLM refuses: %#",
  (config, sizes, what) => {
    expect(kvBytesPerToken(parse(config), sizes)).toMatchObject({
      reason: expect.stringContaining(`${what} cannot be split`),
    });
  },
);
