import { refuse, type SourceFile } from "../diagnostics/diagnostic.js";
import { parseOnce } from "../recipe/parse-once.js";
import type { RecipeReader } from "../recipe/reader.js";
import type { Recipe } from "../recipe/recipe.js";
import type { Path } from "../recipe/tree.js";
import { isJsonMap } from "../formats/json.js";
import { modelCodes } from "./codes.js";
import { checkSameModel } from "./same-model.js";
import { whyNotUniform, type Settings } from "./layout.js";

/** What a Hugging Face `config.json` says of a language model. Undefined is "the file does not say". */
export interface ModelConfig {
  /** The whole file, which also describes a multimodal model's towers. */
  readonly root: Settings;
  /** The language model's own keys, such as those under `text_config`. */
  readonly raw: Settings;
  /** Of the language model, such as `qwen3_moe`. Empty where the file does not say. */
  readonly modelType: string;
  readonly layers: number | undefined;
  readonly attentionHeads: number | undefined;
  readonly kvHeads: number | undefined;
  readonly headSize: number | undefined;
  /** Set for multi-head latent attention. */
  readonly latent: { rank: number; ropeSize: number | undefined } | undefined;
  /** Of the weights, such as `bfloat16`. */
  readonly dtype: string | undefined;
  /** What `--kv-cache-dtype auto` means, where the checkpoint declares it. */
  readonly kvCacheDtype: string | undefined;
  /** The default of `--max-model-len`, RoPE scaling included. */
  readonly nativeLength: number | undefined;
  readonly isMixtureOfExperts: boolean;
  /** Why the simple KV formula is wrong for it. Reads on from "the model". */
  readonly notUniform: string | undefined;
}

/** The first of these keys that is set, as a positive whole number. */
type Count = (...keys: string[]) => number | undefined;

const SECTIONS = [
  "thinker_config",
  "text_config",
  "llm_config",
  "language_config",
];
const EXPERT_KEYS = [
  "num_experts",
  "n_routed_experts",
  "num_local_experts",
  "moe_num_experts",
];

/** Throws a `DiagnosticError` for a file that is not a model's configuration. */
export function parseModelConfig(file: SourceFile): ModelConfig {
  const root = parseJson(file);
  const text = SECTIONS.reduce(
    (outer, key) => (isJsonMap(outer[key]) ? outer[key] : outer),
    root,
  );
  const settings = {
    ...section(text, "attn_config"),
    ...section(text, "ffn_config"),
    ...text,
  };
  const count = counter(file, settings);
  const modelType = firstText(text.model_type, root.model_type) ?? "";
  const attentionHeads = count("num_attention_heads", "n_head", "n_heads");
  const hidden = count("hidden_size", "n_embd", "d_model", "dim");
  const rank = settings.use_mla === false ? undefined : count("kv_lora_rank");
  const nativeLength = nativeLengthOf(settings, count, modelType);
  return {
    root,
    raw: settings,
    modelType,
    layers: count("num_hidden_layers", "n_layer", "n_layers", "num_layers"),
    attentionHeads,
    kvHeads: kvHeadsOf(settings, count) ?? attentionHeads,
    headSize:
      count("head_dim", "attention_head_dim", "kv_channels") ??
      (hidden && attentionHeads && Math.floor(hidden / attentionHeads)),
    latent: rank ? { rank, ropeSize: count("qk_rope_head_dim") } : undefined,
    dtype: firstText(
      text.dtype,
      text.torch_dtype,
      root.dtype,
      root.torch_dtype,
    ),
    kvCacheDtype: declaredKvDtype(root) ?? declaredKvDtype(text),
    nativeLength,
    isMixtureOfExperts: EXPERT_KEYS.some((key) =>
      [settings[key]].flat().some((experts) => Number(experts) > 0),
    ),
    notUniform: whyNotUniform(settings, modelType, nativeLength),
  };
}

/** Some families leave their experts to a default, and a file without sizes says nothing. */
export function isDense(config: ModelConfig): boolean {
  return (
    !config.isMixtureOfExperts &&
    (config.layers ?? config.attentionHeads) !== undefined &&
    !/moe|mixtral|llama4|dbrx|jamba/i.test(config.modelType)
  );
}

/** The heads that cannot be split over `tp` GPUs, such as "10 KV heads". */
export function unsplitHeads(
  { attentionHeads: heads, kvHeads, latent }: ModelConfig,
  tp: number,
): string | undefined {
  if (heads && heads % tp !== 0) return `${heads} attention heads`;
  // Past one for each GPU, KV heads are copied. Latent attention has none to split.
  if (latent || !kvHeads) return undefined;
  const splits = kvHeads % tp === 0 || tp % kvHeads === 0;
  return splits ? undefined : `${kvHeads} KV heads`;
}

const parsed = parseOnce(parseModelConfig);

/** The configuration that a setting names. Undefined if it is unset, or after a reported fault. */
export function loadModelConfig(
  reader: RecipeReader,
  recipe: Recipe,
  setting: Path,
): ModelConfig | undefined {
  const hint =
    "`rigsmith import model` writes such a file, and its path is relative to the file that names it";
  const file = reader.attachment(recipe, setting, hint);
  if (file) checkSameModel(recipe, setting, file.path);
  return file && parsed(file, reader.log);
}

function parseJson(file: SourceFile): Settings {
  // Python writes Infinity and NaN, which JSON lacks. The stand-in keeps every offset.
  const json = file.text.replaceAll(
    /"(?:[^"\\\n]|\\.)*"?|-?Infinity|NaN/g,
    (token) => (token.startsWith('"') ? token : "0".padEnd(token.length)),
  );
  const hint = "use the config.json from the model's folder, as it is";
  let value: unknown;
  try {
    value = JSON.parse(json);
  } catch (error) {
    const offset = faultOffset(json, (error as Error).message);
    refuseConfig(file, offset, 1, "this is not valid JSON", hint);
  }
  if (isJsonMap(value)) return value;
  return refuseConfig(file, 0, 1, "the file must hold a JSON object", hint);
}

/** V8 gives a position, or else quotes the ten characters before the fault. */
function faultOffset(json: string, message: string): number {
  const last = Math.max(0, json.trimEnd().length - 1);
  const position = /at position (\d+)/.exec(message)?.[1];
  if (position) return Math.min(Number(position), last);
  const [, token, cut, quoted] =
    /^Unexpected token '(.+?)', (\.{3})?"(.*)"/s.exec(message) ?? [];
  if (!token || !quoted) return last;
  return Math.max(0, cut ? json.indexOf(quoted) + 10 : json.indexOf(token));
}

function counter(file: SourceFile, settings: Settings): Count {
  return (...keys) => {
    const key = keys.find((name) => (settings[name] ?? null) !== null);
    if (key === undefined) return undefined;
    const value = settings[key];
    // A list gives a size for each layer, which `notUniform` reports.
    if (Array.isArray(value)) return undefined;
    const size = typeof value === "string" ? Number(value) : value;
    if (typeof size === "number" && Number.isSafeInteger(size) && size >= 0) {
      return size || undefined;
    }
    return refuseConfig(
      file,
      Math.max(0, file.text.indexOf(`"${key}"`)),
      key.length + 2,
      `\`${key}\` must be a whole number, but is ${JSON.stringify(value)}`,
    );
  };
}

function kvHeadsOf(settings: Settings, count: Count): number | undefined {
  if (settings.multi_query && !settings.new_decoder_architecture) return 1;
  return count(
    "num_key_value_heads",
    "num_kv_heads",
    "n_kv_heads",
    "n_head_kv",
    "kv_n_heads",
    "multi_query_group_num",
    "num_attention_groups",
  );
}

function nativeLengthOf(
  settings: Settings,
  count: Count,
  modelType: string,
): number | undefined {
  const stated = settings.model_max_length;
  const length = Number.isSafeInteger(stated)
    ? Number(stated)
    : Math.min(
        ...["max_position_embeddings", "n_positions", "max_seq_len"]
          .concat("seq_length", "max_sequence_length", "max_seq_length")
          .map((key) => count(key) ?? Infinity),
      );
  if (length === Infinity) return undefined;
  const rope = {
    ...section(settings, "rope_parameters"),
    ...section(settings, "rope_scaling"),
  };
  const type = firstText(rope.rope_type, rope.type) ?? "";
  // These state their length as already scaled.
  const isScaled = /^(?:su|longrope|llama3|deepseek_\w+)$/.test(type);
  if (isScaled || modelType.includes("gemma3")) return length;
  // Releases of vLLM differ on YaRN: take the longer reading.
  const base = type === "yarn" && Number(rope.original_max_position_embeddings);
  const scaled = Math.floor((base || length) * (Number(rope.factor) || 1));
  return Math.max(length, scaled);
}

function declaredKvDtype(settings: Settings): string | undefined {
  const outer = section(settings, "quantization_config");
  if (!firstText(outer.quant_method)?.startsWith("modelopt")) return undefined;
  const all = { ...outer, ...section(outer, "quantization") };
  const { num_bits: bits, type } = section(all, "kv_cache_scheme");
  if (bits === 8 && type === "float") return "fp8";
  return firstText(all.kv_cache_scheme, all.kv_cache_quant_algo)?.toLowerCase();
}

function section(settings: Settings, key: string): Settings {
  const value = settings[key];
  return isJsonMap(value) ? value : {};
}

function firstText(...values: unknown[]): string | undefined {
  return values.find((value) => typeof value === "string");
}

function refuseConfig(
  file: SourceFile,
  offset: number,
  length: number,
  message: string,
  hint?: string,
): never {
  const code = modelCodes["bad-model-config"];
  refuse(code, { file, offset, length }, message, hint);
}
