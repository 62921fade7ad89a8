// The architectures whose tensors are known, by `model_type`.
import type { Family } from "./types.js";

const all = (names: string, family: Family = {}): [string, Family][] =>
  names.split(" ").map((name) => [name, family]);

const gemma = (defaults: Family["defaults"], rotaryTables = 1): Family => ({
  defaults: { tie_word_embeddings: true, head_dim: 256, ...defaults },
  onEveryStage: "embedding",
  rotaryTables,
});

const GATED_DELTA = {
  attn_output_gate: true,
  full_attention_interval: 4,
  partial_rotary_factor: 0.25,
};

export const FAMILIES = new Map<string, Family>([
  ...all("llama mistral ministral ministral3 smollm3 phi3 glm glm4 granite"),
  ...all("qwen2 qwen3 qwen2_vl qwen2_5_vl qwen3_vl mimo seed_oss"),
  ...all("glm4_moe glm4_moe_lite"),
  ...all("internlm3 exaone4 bailing_moe glm4v glm4v_moe"),
  ...all("apertus arcee nemotron", { isUngated: true }),
  ...all("ernie4_5 ernie4_5_moe", { defaults: { tie_word_embeddings: true } }),
  ...all("stablelm internlm2", { onEveryStage: "both" }),
  ["falcon_h1", { cachesEveryState: true }],
  [
    "granitemoehybrid",
    {
      onEveryStage: "both",
      mixtureName: "block_sparse_moe",
      cachesEveryState: true,
    },
  ],
  ["olmo2", { onEveryStage: "embedding" }],
  ...all("olmo3 olmoe qwen2_moe", { onEveryStage: "both" }),
  ...all("phi gpt_neox", { isUngated: true, onEveryStage: "both" }),
  ...all("gpt2 opt starcoder2", {
    defaults: { tie_word_embeddings: true },
    isUngated: true,
    onEveryStage: "embedding",
  }),
  ...all("cohere", {
    defaults: { tie_word_embeddings: true },
    onEveryStage: "embedding",
  }),
  ...all("cohere2", {
    defaults: { tie_word_embeddings: true, sliding_window_pattern: 4 },
    onEveryStage: "embedding",
  }),
  ["gemma", gemma({})],
  ["gemma2", gemma({ sliding_window: 4096, sliding_window_pattern: 2 })],
  [
    "gemma3",
    gemma({
      sliding_window: 4096,
      sliding_window_pattern: 6,
      vocab_size: 262_208,
      num_attention_heads: 8,
      num_key_value_heads: 4,
      max_position_embeddings: 131_072,
    }),
  ],
  [
    "gemma4",
    gemma(
      { sliding_window: 512, sliding_window_pattern: 6, global_head_dim: 512 },
      3,
    ),
  ],
  ...all("mixtral granitemoe granitemoeshared phimoe", {
    onEveryStage: "both",
    mixtureName: "block_sparse_moe",
  }),
  ...all("qwen3_moe qwen3_vl_moe", { onEveryStage: "both" }),
  ...all("minimax_m2 minimax_m3", {
    hasWideRouter: true,
    mixtureName: "block_sparse_moe",
  }),
  ["mimo_v2_flash", { rotaryTables: 2 }],
  [
    "gpt_oss",
    {
      defaults: {
        sliding_window: 128,
        sliding_window_pattern: 2,
        head_dim: 64,
      },
      onEveryStage: "both",
      rotaryTables: 2,
    },
  ],
  [
    "llama4",
    {
      defaults: { n_shared_experts: 1, attention_chunk_size: 8192 },
      copiesSharedExperts: true,
      mixtureName: "feed_forward",
    },
  ],
  ...all("deepseek_v2 deepseek_v3 deepseek_v32 kimi_k2 glm_moe_dsa", {
    defaults: { qk_nope_head_dim: 128, v_head_dim: 128 },
    copiesSharedExperts: true,
  }),
  [
    "deepseek_v4",
    {
      defaults: {
        o_lora_rank: 1024,
        index_n_heads: 64,
        index_head_dim: 128,
        hc_mult: 4,
        expert_dtype: "fp4",
      },
      rotaryTables: 2,
      mixerName: "attn",
      mixtureName: "ffn",
    },
  ],
  ["qwen3_next", { defaults: GATED_DELTA, onEveryStage: "both" }],
  ...all("qwen3_5 qwen3_5_moe", {
    defaults: GATED_DELTA,
    onEveryStage: "embedding",
  }),
  ["kimi_linear", { rotaryTables: 0, mixtureName: "block_sparse_moe" }],
  [
    "nemotron_h",
    {
      defaults: { mamba_ssm_cache_dtype: "float32" },
      isUngated: true,
      onEveryStage: "both",
      copiesSharedExperts: true,
      rotaryTables: 0,
      cachesEveryState: true,
      mixerName: "mixer",
      mixtureName: "mixer",
    },
  ],
]);

/** A multimodal model's language half has its type, with `_text` added. */
export function familyName(modelType: string): string {
  return modelType
    .replace(/_text$/, "")
    .replace(/^minimax_m3_.*/, "minimax_m3");
}

export function familyOf(modelType: string): Family | undefined {
  return FAMILIES.get(familyName(modelType));
}
