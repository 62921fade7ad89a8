// Tells models whose layers all keep every token alike from those that do not.

export type Settings = Readonly<Record<string, unknown>>;

const STATE_KEY =
  /^(?:mamba_|ssm_|linear_(?:attn|conv|key|num)|(?:full_attention_interval|full_attn_idxs|hybrid_override_pattern|attn_layer_(?:period|indices)|state_size|conv_L_cache|lru_width|layer_group_size)$)/;
const STATE_MODEL = /mamba|jamba|zamba|rwkv|^(?:qwen3_(?:next|5)|nemotron_h)/;
// Their config classes supply a window that the file may leave out.
const SLIDING_MODEL = /^(?:gemma[2-9]|cohere2|gpt_oss)/;
const FULL_LAYER = /^(?:full_attention|attention|full|global)$/;

/** Why layers × heads × head size is wrong for a model. Reads on from "the model". */
export function whyNotUniform(
  settings: Settings,
  modelType: string,
  nativeLength: number | undefined,
): string | undefined {
  const set = (...keys: string[]): string | undefined =>
    keys.find((key) => settings[key]);
  const sparse = set("index_topk", "index_head_dim", "compress_ratios");
  if (sparse || /^deepseek_v(?:32|4)/.test(modelType)) {
    return `uses sparse attention (\`${sparse ?? modelType}\`), which adds an indexer cache or compresses some layers`;
  }
  const state = stateEvidence(settings, modelType);
  if (state) {
    return `is a hybrid (\`${state}\`): its Mamba or linear layers keep a state for each request, not KV for each token`;
  }
  const sliding = slidingEvidence(settings, modelType, nativeLength);
  if (sliding) {
    return `uses sliding-window attention (\`${sliding}\`), whose layers keep only the latest tokens`;
  }
  if (/bert|^mpnet$/.test(modelType)) {
    return `is an encoder (\`${modelType}\`), which keeps no KV cache`;
  }
  if (modelType === "minicpm3") {
    return "has latent attention that vLLM caches unpacked";
  }
  const uneven =
    set("block_configs", "num_kv_shared_layers", "cross_attention_layers") ??
    set("is_encoder_decoder", "num_key_value_heads_per_layer", "use_cla") ??
    set("per_layer_config") ??
    ["num_key_value_heads", "num_attention_heads"].find((key) =>
      Array.isArray(settings[key]),
    );
  return uneven && `has layers that keep unequal amounts of KV (\`${uneven}\`)`;
}

function oddLayerTypes(settings: Settings): string[] | undefined {
  const types = settings.layer_types ?? settings.layers_block_type;
  if (!Array.isArray(types)) return undefined;
  return types.map(String).filter((type) => !FULL_LAYER.test(type));
}

function isWindowed(layerType: string): boolean {
  return /sliding|chunked|local/.test(layerType);
}

function stateEvidence(
  settings: Settings,
  modelType: string,
): string | undefined {
  const kinds = settings.attn_type_list;
  if (Array.isArray(kinds) && kinds.includes(0)) return "attn_type_list";
  return (
    oddLayerTypes(settings)?.find((type) => !isWindowed(type)) ??
    Object.keys(settings).find((key) => STATE_KEY.test(key) && settings[key]) ??
    (STATE_MODEL.test(modelType) ? modelType : undefined)
  );
}

function slidingEvidence(
  settings: Settings,
  modelType: string,
  nativeLength: number | undefined,
): string | undefined {
  const odd = oddLayerTypes(settings);
  if (odd) return odd.find(isWindowed);
  // Qwen's files carry a window that is off unless they say otherwise.
  const isOn = settings.use_sliding_window ?? !modelType.startsWith("qwen");
  if (!isOn) return undefined;
  const key = [
    "sliding_window",
    "sliding_window_size",
    "interleaved_sliding_window",
    "attention_chunk_size",
  ].find((name) =>
    [settings[name]]
      .flat()
      .map(Number)
      .some((window) => window > 0 && window < (nativeLength ?? Infinity)),
  );
  return key ?? (SLIDING_MODEL.test(modelType) ? modelType : undefined);
}
