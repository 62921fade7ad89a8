// Turns a `config.json` into the tensors and caches of one tensor-parallel rank.
import { isJsonMap } from "../../formats/json.js";
import { rememberedFor } from "../../formats/remembered.js";
import { Refusal } from "../../recipe/scalars.js";
import { modelCodes } from "../codes.js";
import type { ModelConfig } from "../config.js";
import { attention, headSizeOf } from "./attention.js";
import { familyName, familyOf } from "./families.js";
import { dense, feedForward, mixture } from "./feed-forward.js";
import { Keys, Unreadable, type Builder } from "./keys.js";
import { gatedDelta, kimiDelta, mamba } from "./recurrent.js";
import { towerOf } from "./tower.js";
import { NOTHING, type Block, type Layer, type ModelShape } from "./types.js";

const MOST_LAYERS = 2048;
const LAYER_KEYS = ["head_dim", "num_key_value_heads", "intermediate_size"];
const LETTERS: Readonly<Record<string, string>> = {
  M: "mamba",
  E: "moe",
  "-": "mlp",
  "*": "attention",
};

/** A refusal's reason is a whole clause. */
export const shapeOf = rememberedFor(readShape);

export function unknownModel(reason: string): Refusal {
  return new Refusal(
    modelCodes["unknown-model"],
    reason,
    "use the model's whole config.json, as `rigsmith import model` writes it; the manual's page on memory lists what is known",
  );
}

function readShape(config: ModelConfig, tp: number): ModelShape | Refusal {
  const { modelType, raw, root } = config;
  const family = familyOf(modelType);
  if (!family) {
    return unknownModel(
      modelType
        ? `rigsmith does not know the architecture \`${modelType}\``
        : "the model's configuration has no `model_type`",
    );
  }
  // vLLM gives a multimodal model's language half the choice of the whole.
  const isTied =
    root.tie_word_embeddings ??
    raw.tie_word_embeddings ??
    family.defaults?.tie_word_embeddings;
  const keys = new Keys(
    { ...raw, tie_word_embeddings: isTied },
    family.defaults,
  );
  try {
    const kinds = family.mixerName === "mixer" ? singleKinds(keys) : undefined;
    const layers = kinds?.length ?? keys.size("num_hidden_layers", "n_layer");
    if (!Number.isInteger(layers) || layers > MOST_LAYERS)
      throw new Unreadable(`has ${layers} layers`);
    const hidden = keys.size("hidden_size", "n_embd");
    const share = (size: number): number => Math.ceil(size / tp);
    const model = {
      keys,
      type: familyName(modelType),
      family,
      hidden,
      layers,
      share,
    };
    return build(model, kinds, new Keys(root));
  } catch (error) {
    if (!(error instanceof Unreadable)) throw error;
    return unknownModel(`the model's configuration ${error.message}`);
  }
}

function build(
  model: Builder,
  kinds: string[] | undefined,
  root: Keys,
): ModelShape {
  const { keys, family, hidden, layers } = model;
  const draftKinds = singleKinds(keys, "mtp_") ?? ["attention", "moe"];
  const hasDraft =
    keys.optional(
      "num_nextn_predict_layers",
      "mtp_num_hidden_layers",
      "num_mtp_modules",
    ) > 0 || model.type === "qwen3_next";
  const tower = towerOf(root, hidden);
  return {
    family,
    hidden,
    vocabulary: keys.size("vocab_size"),
    isTied: Boolean(keys.value("tie_word_embeddings")),
    embeddingWidth:
      hidden + layers * keys.optional("hidden_size_per_layer_input"),
    layers:
      kinds?.map((kind, at) => singleLayer(model, kind, at)) ??
      Array.from({ length: layers }, (_, at) => wholeLayer(model, at)),
    draftLayers: !hasDraft
      ? []
      : kinds
        ? draftKinds.map((kind) => singleLayer(model, kind, layers))
        : [wholeLayer(model, layers)],
    rotary: rotaryElements(model),
    tower,
    uncounted: [
      root.value("vision_config") && !tower ? "the vision tower" : [],
      root.value("audio_config") ? "the audio tower" : [],
    ].flat(),
  };
}

function wholeLayer(model: Builder, layer: number): Layer {
  const own = withOwnSizes(model, layer);
  return { mixer: mixerOf(own, layer), feedForward: feedForward(own, layer) };
}

/** Transformers 5 writes the sizes in which a layer differs under its number, such as `05`. */
function withOwnSizes(model: Builder, layer: number): Builder {
  const all = model.keys.value("per_layer_config");
  if (!all) return model;
  const [, own] =
    Object.entries(all).find(([at]) => Number(at) === layer) ?? [];
  if (!isJsonMap(own)) return model;
  const unknown = Object.keys(own).find((key) => !LAYER_KEYS.includes(key));
  if (unknown) throw new Unreadable(`sets \`${unknown}\` layer by layer`);
  const asFull = {
    global_head_dim: own.head_dim ?? model.keys.value("global_head_dim"),
    num_global_key_value_heads:
      own.num_key_value_heads ?? model.keys.value("num_global_key_value_heads"),
  };
  return { ...model, keys: model.keys.with({ ...own, ...asFull }) };
}

function mixerOf(model: Builder, layer: number): Block {
  const { keys, type, layers } = model;
  if (type === "falcon_h1")
    return sideBySide(attention(model, layer), mamba(model));
  const interval = keys.optional("full_attention_interval");
  const stated = keys.list("layer_types")?.[layer];
  const isLinear = stated
    ? stated === "linear_attention" || stated === "mamba"
    : interval && layer < layers && (layer + 1) % interval;
  if (isLinear)
    return keys.value("mamba_d_state") ? mamba(model) : gatedDelta(model);
  const isDelta = keys
    .section("linear_attn_config")
    .list("kda_layers")
    ?.includes(layer + 1);
  return isDelta ? kimiDelta(model) : attention(model, layer);
}

function sideBySide(...blocks: Block[]): Block {
  return {
    matrices: blocks.flatMap(({ matrices }) => matrices),
    live: Math.max(...blocks.map(({ live }) => live)),
    caches: blocks.flatMap(({ caches }) => caches ?? []),
  };
}

/** The kinds of a model whose layers have one half each. */
function singleKinds(keys: Keys, prefix = ""): string[] | undefined {
  const pattern = keys.value(`${prefix}hybrid_override_pattern`);
  return typeof pattern === "string"
    ? Array.from(pattern, (letter) => LETTERS[letter] ?? letter)
    : keys.list(`${prefix}layers_block_type`)?.map(String);
}

function singleLayer(model: Builder, kind: string, layer: number): Layer {
  if (/^(?:mamba|linear_attention)$/.test(kind))
    return { mixer: mamba(model), feedForward: NOTHING };
  if (kind.endsWith("attention"))
    return { mixer: attention(model, layer), feedForward: NOTHING };
  if (kind === "moe") return { mixer: NOTHING, feedForward: mixture(model) };
  if (kind === "mlp")
    return { mixer: NOTHING, feedForward: dense(model, layer) };
  throw new Unreadable(`has a layer of the unknown kind \`${kind}\``);
}

function rotaryElements(model: Builder): number {
  const { keys, type, family } = model;
  const rope = keys.section("rope_scaling", "rope_parameters");
  const stated = keys.optional("max_position_embeddings");
  const [kind, factor] = [
    rope.value("rope_type", "type"),
    rope.optional("factor") || 1,
  ];
  const scaled =
    kind === "yarn"
      ? (rope.optional("original_max_position_embeddings") || stated) * factor
      : stated *
        (kind === "linear" ? factor : rope.value("mrope_section") ? 4 : 1);
  // Gemma 3's sliding layers have a second table, which is never scaled.
  const positions = scaled + (type === "gemma3" ? stated : 0);
  const part =
    rope.optional("partial_rotary_factor") ||
    keys.optional("partial_rotary_factor") ||
    1;
  const width =
    keys.optional("qk_rope_head_dim", "rotary_dim") || headSizeOf(model) * part;
  return Math.round(positions * width * (family.rotaryTables ?? 1));
}
