// The second half of a layer: one dense network, or a mixture of experts.
import type { Builder } from "./keys.js";
import type { Block, Family, Matrix } from "./types.js";

const EXPERTS = [
  "num_experts",
  "n_routed_experts",
  "num_local_experts",
  "moe_num_experts",
];

/** The two matrices of a network. A gate is loaded as one with the first. */
export function network(
  { isUngated }: Family,
  name: string,
  hidden: number,
  width: number,
): Matrix[] {
  return [
    {
      name: `${name}.up_proj`,
      rows: (isUngated ? 1 : 2) * width,
      columns: hidden,
    },
    { name: `${name}.down_proj`, rows: hidden, columns: width },
  ];
}

export function feedForward(model: Builder, layer: number): Block {
  if (!isMixture(model, layer)) return dense(model, layer);
  const experts = mixture(model);
  if (!model.keys.value("enable_moe_block")) return experts;
  // Here the experts stand beside the dense network.
  const { matrices, live } = dense(model, layer);
  return { ...experts, matrices: [...experts.matrices, ...matrices], live };
}

function isMixture({ keys, layers }: Builder, layer: number): boolean {
  if (!keys.optional(...EXPERTS) || keys.value("enable_moe_block") === false)
    return false;
  if (layer >= layers) return true;
  const stated = keys.list("mlp_layer_types", "moe_layer_freq")?.[layer];
  if (stated !== undefined) return stated !== "dense" && stated !== 0;
  const step =
    keys.optional(
      "decoder_sparse_step",
      "interleave_moe_layer_step",
      "moe_layer_interval",
    ) || 1;
  return (
    layer >= keys.optional("first_k_dense_replace", "moe_layer_start_index") &&
    layer % (keys.optional("moe_layer_freq") || 1) === 0 &&
    (layer + 1) % step === 0 &&
    !keys.list("mlp_only_layers")?.includes(layer)
  );
}

export function dense(model: Builder, layer: number): Block {
  const { keys, type, family, hidden, layers, share } = model;
  const stated =
    type === "gpt2"
      ? keys.optional("n_inner") || 4 * hidden
      : keys.optional(
          "dense_intermediate_size",
          "intermediate_size_mlp",
          "ffn_dim",
        ) ||
        (type === "granitemoehybrid" &&
          keys.optional("shared_intermediate_size")) ||
        keys.size("intermediate_size");
  const isDoubled =
    keys.value("use_double_wide_mlp") &&
    layer >= layers - keys.optional("num_kv_shared_layers");
  const width = share(isDoubled ? 2 * stated : stated);
  const name = /^(?:llama4|nemotron_h)$/.test(type)
    ? family.mixtureName
    : undefined;
  return {
    matrices: network(family, name ?? "mlp", hidden, width),
    live: (family.isUngated ? 2 : 3) * width,
  };
}

export function mixture({ keys, type, family, hidden, share }: Builder): Block {
  const name = family.mixtureName ?? "mlp";
  const count = keys.size(...EXPERTS);
  const width =
    keys.optional("moe_intermediate_size", "expert_intermediate_size") ||
    keys.size("intermediate_size");
  const sharedWidth =
    keys.optional(
      type.startsWith("granite")
        ? "shared_intermediate_size"
        : "shared_expert_intermediate_size",
    ) ||
    keys.optional(
      "n_shared_experts",
      "num_shared_experts",
      "moe_num_shared_experts",
    ) * (keys.optional("moe_shared_expert_intermediate_size") || width);
  const narrowed = keys.optional(
    "moe_latent_size",
    "routed_expert_hidden_size",
  );
  const perToken = keys.size(
    "num_experts_per_tok",
    "num_experts_per_token",
    "experts_per_token",
    "top_k_experts",
    "moe_k",
  );
  const routerType = family.hasWideRouter ? "float32" : "model";
  return {
    matrices: [
      { name: `${name}.gate`, rows: count, columns: hidden, type: routerType },
      ...(narrowed
        ? [
            {
              name: `${name}.fc1_latent_proj`,
              rows: 2 * narrowed,
              columns: hidden,
              type: "model" as const,
            },
          ]
        : []),
    ],
    live: 3 * share(sharedWidth) + 2 * hidden,
    experts: {
      name,
      count,
      perToken,
      hidden: narrowed || hidden,
      width,
      sharedWidth,
    },
  };
}
