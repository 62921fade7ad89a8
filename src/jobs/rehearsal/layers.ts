// A model cut down to its first few layers.
import { isJsonMap, type JsonMap } from "../../formats/json.js";
import type { ModelConfig } from "../../models/config.js";

const USUAL_LAYERS = 4;
const COUNT_KEYS = ["num_hidden_layers", "n_layer", "n_layers", "num_layers"];
/** Keys that give each layer's kind. */
const KIND_KEYS = [
  "layer_types",
  "layers_block_type",
  "hybrid_override_pattern",
  "attn_type_list",
  "moe_layer_freq",
  "mlp_layer_types",
];

function kindsOf(config: ModelConfig): [string, string | unknown[]][] {
  return KIND_KEYS.flatMap((key) => {
    const kinds = config.raw[key];
    const isList = typeof kinds === "string" || Array.isArray(kinds);
    return isList && kinds.length === config.layers ? [[key, kinds]] : [];
  });
}

/** The fewest layers that hold one of each kind. */
export function tellingLayers(config: ModelConfig | undefined): number {
  if (!config) return USUAL_LAYERS;
  const firsts = kindsOf(config).flatMap(([, kinds]) => {
    const all = Array.from<unknown>(kinds);
    return all.map((kind) => all.indexOf(kind) + 1);
  });
  const {
    first_k_dense_replace: dense = 0,
    sliding_window_pattern: period = 0,
  } = config.raw;
  return Math.max(
    USUAL_LAYERS,
    Number(dense) + 1,
    Number(period) || 0,
    ...firsts,
  );
}

/** `overrides` of the model's `config.json`, with those that leave it `layers`. */
export function withLayers(
  overrides: JsonMap,
  config: ModelConfig | undefined,
  layers: number,
): JsonMap {
  const key =
    COUNT_KEYS.find((name) => config?.raw[name]) ?? "num_hidden_layers";
  const kinds = config ? kindsOf(config) : [];
  const cut = {
    [key]: layers,
    ...Object.fromEntries(
      kinds.map(([name, all]) => [name, all.slice(0, layers)]),
    ),
  } as JsonMap;
  const within = (
    outer: JsonMap,
    section: Readonly<Record<string, unknown>>,
  ): JsonMap => {
    const name = [
      "thinker_config",
      "text_config",
      "llm_config",
      "language_config",
    ].find((one) => isJsonMap(section[one]));
    if (!name) return { ...outer, ...cut };
    const inner = outer[name];
    return {
      ...outer,
      [name]: within(isJsonMap(inner) ? inner : {}, section[name] as JsonMap),
    };
  };
  return within(overrides, config?.root ?? {});
}
