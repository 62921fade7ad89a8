# The models that the examples name. Each is small, and has the shape of its family.
experts:
  about: a mixture of 64 experts, with 32 heads and 4 layers
  config: &experts
    <<: &shape
      hidden_size: 512
      intermediate_size: 1536
      num_hidden_layers: 4
      num_attention_heads: 32
      num_key_value_heads: 8
      head_dim: 64
      vocab_size: 32768
      max_position_embeddings: 32768
      torch_dtype: bfloat16
    architectures: [Qwen3MoeForCausalLM]
    model_type: qwen3_moe
    num_experts: 64
    num_experts_per_tok: 2
    moe_intermediate_size: 1536
dense:
  about: a dense model
  config: { <<: *shape, architectures: [Qwen3ForCausalLM], model_type: qwen3 }
few-heads:
  about: a mixture of experts with 24 heads and 4 KV heads
  config: { <<: *experts, num_attention_heads: 24, num_key_value_heads: 4 }
six-heads:
  about: a mixture of experts with 48 heads and 8 KV heads
  config: { <<: *experts, num_attention_heads: 48 }
fp8:
  about: an FP8 mixture of experts, 1,536 wide in blocks of 128
  config:
    <<: *experts
    quantization_config:
      {
        quant_method: fp8,
        activation_scheme: dynamic,
        weight_block_size: [128, 128],
      }
fbgemm:
  about: a checkpoint in fbgemm_fp8
  config:
    <<: *experts
    quantization_config:
      {
        quant_method: fbgemm_fp8,
        activation_scale_ub: 1200,
        modules_to_not_convert: [],
      }
deepseek:
  about: a DeepSeek-V3 with two prediction layers
  config: &deepseek
    <<: *shape
    architectures: [DeepseekV3ForCausalLM]
    model_type: deepseek_v3
    n_routed_experts: 64
    kv_lora_rank: 512
    qk_rope_head_dim: 64
    num_nextn_predict_layers: 2
deepseek-sparse:
  about: a DeepSeek-V3.2, whose attention is sparse
  config: { <<: *deepseek, model_type: deepseek_v32, index_topk: 2048 }
deepseek-v4:
  about: a DeepSeek-V4 that drafts blocks of 5 tokens
  config:
    {
      <<: *shape,
      architectures: [DeepseekV4ForCausalLM],
      model_type: deepseek_v4,
      n_routed_experts: 64,
      num_key_value_heads: 1,
      dspark_block_size: 5,
    }
gemma2:
  about: a Gemma 2
  config:
    {
      <<: *shape,
      architectures: [Gemma2ForCausalLM],
      model_type: gemma2,
      sliding_window: 4096,
    }
gemma4:
  about: a Gemma 4, which takes images and video
  config:
    {
      <<: *shape,
      model_type: gemma4,
      use_bidirectional_attention: vision,
      vision_config: {},
    }
hybrid:
  about: a Qwen3-Next, which has linear-attention layers
  config:
    <<: *experts
    architectures: [Qwen3NextForCausalLM]
    model_type: qwen3_next
    num_key_value_heads: 2
    layer_types:
      [linear_attention, linear_attention, linear_attention, full_attention]
    linear_conv_kernel_dim: 4
    linear_key_head_dim: 128
    linear_value_head_dim: 128
    linear_num_key_heads: 16
    linear_num_value_heads: 32
zamba:
  about: a Zamba 2
  config:
    {
      <<: *shape,
      architectures: [Zamba2ForCausalLM],
      model_type: zamba2,
      layers_block_type: [mamba, hybrid, mamba, hybrid],
    }
minimax:
  about: a MiniMax-M2
  config:
    {
      <<: *experts,
      architectures: [MiniMaxM2ForCausalLM],
      model_type: minimax_m2,
    }
gpt-oss:
  about: a gpt-oss, whose experts are in MXFP4
  config:
    <<: *experts
    architectures: [GptOssForCausalLM]
    model_type: gpt_oss
    quantization_config: { quant_method: mxfp4 }
bitsandbytes:
  about: a checkpoint in bitsandbytes
  config:
    <<: *experts
    quantization_config: { quant_method: bitsandbytes, load_in_4bit: true }
own-code:
  about: a model of a type that only its own code knows
  config:
    <<: *deepseek
    model_type: in_house
    auto_map: { AutoConfig: configuration_deepseek.DeepseekV3Config }
vision:
  about: a Qwen3-VL, which takes images
  config:
    <<: *experts
    architectures: [Qwen3VLMoeForConditionalGeneration]
    model_type: qwen3_vl_moe
    vision_config: {}
diffusion:
  about: a DiffusionGemma
  config:
    <<: *experts
    architectures: [DiffusionGemmaForBlockDiffusion]
    model_type: diffusion_gemma
