// What rules ask of a `config.json`, as an engine's flag of overrides leaves it.
import { isJsonMap, type JsonMap } from "../formats/json.js";
import type { ModelConfig } from "./config.js";

const STATE_LAYERS = /linear_attention|mamba/;

export class Model {
  /** Of the whole file, such as `gemma3`; `textType` is then `gemma3_text`. */
  readonly type: string;
  readonly textType: string;
  readonly architecture: string | undefined;
  readonly quantization: JsonMap;
  readonly config: ModelConfig;
  readonly #root: Readonly<Record<string, unknown>>;
  readonly #text: Readonly<Record<string, unknown>>;

  constructor(config: ModelConfig, overrides: JsonMap = {}) {
    const { text_config: inner } = overrides;
    this.config = config;
    this.#root = { ...config.root, ...overrides };
    this.#text = {
      ...config.raw,
      ...overrides,
      ...(isJsonMap(inner) && inner),
    };
    const { model_type: type, architectures } = this.#root;
    const [architecture] = [architectures].flat();
    this.textType = config.modelType;
    this.type = typeof type === "string" ? type : config.modelType;
    this.architecture =
      typeof architecture === "string" ? architecture : undefined;
    const quantization = this.value("quantization_config");
    this.quantization = isJsonMap(quantization) ? quantization : {};
  }

  value(key: string): unknown {
    return this.#text[key] ?? this.#root[key] ?? undefined;
  }

  /** The first of these keys that holds a number. */
  size(...keys: string[]): number | undefined {
    return keys
      .map((key) => this.value(key))
      .find((v) => typeof v === "number");
  }

  get experts(): number | undefined {
    return this.size("n_routed_experts", "num_local_experts", "num_experts");
  }

  /** Such as `fp8`, `awq` or `modelopt`. */
  get method(): string | undefined {
    const { quant_method: method } = this.quantization;
    return typeof method === "string" ? method.toLowerCase() : undefined;
  }

  /** Whether some layers keep a Mamba or linear-attention state in place of KV. */
  get isHybrid(): boolean {
    const kinds = this.value("layer_types") ?? this.value("layers_block_type");
    if (Array.isArray(kinds)) return STATE_LAYERS.test(kinds.join());
    return [
      "hybrid_override_pattern",
      "linear_attn_config",
      "linear_num_value_heads",
      "mamba_d_state",
    ].some((key) => this.value(key));
  }

  /** The sliding window, unless the file turns it off. */
  get window(): number | undefined {
    return this.value("use_sliding_window") === false
      ? undefined
      : this.size("sliding_window");
  }

  /** Of a model that has full layers too. */
  get hasSlidingLayers(): boolean {
    const kinds = this.value("layer_types");
    return Array.isArray(kinds)
      ? kinds.includes("sliding_attention")
      : /^gemma[234]/.test(this.type);
  }

  get isMultimodal(): boolean {
    return this.value("vision_config") !== undefined;
  }

  /** Whether some layers look n-grams up in tables of their own. */
  get hasEngram(): boolean {
    const layers =
      this.value("engram_layer_ids") ?? this.value("ple_layer_ids");
    return Array.isArray(layers) && layers.length > 0;
  }

  get isDeepSeekV4(): boolean {
    return this.type === "deepseek_v4";
  }
}
