# What the GB200 jobs have in common. It is read only because they extend it.
cluster: gb200
model: { name: deepseek-ai/DeepSeek-V4-Pro, path: /models/deepseek-v4-pro }
vllm-version: "0.26"

# NIXL needs both roles to lay the KV cache out alike.
x-both-roles: &both-roles
  tokenizer-mode: deepseek_v4
  kv-cache-dtype: fp8
  block-size: 256
  max-model-len: 9280
  enable-prefix-caching: false
  enable-cumem-allocator: true

prefill:
  nodes: 2
  args:
    <<: *both-roles
    max-num-seqs: 16
    max-num-batched-tokens: 32768
    moe-backend: deep_gemm_mega_moe
    enforce-eager: true
decode:
  nodes: 2
  args:
    <<: *both-roles
    max-num-seqs: 512
    compilation-config: { cudagraph_mode: FULL_DECODE_ONLY }

benchmark: { isl: 8192, osl: 1024 }
