// Layers that keep a state for each request in place of keys and values.
import type { Builder, Keys } from "./keys.js";
import type { Block } from "./types.js";

function stateBytes(keys: Keys): number | undefined {
  return keys.value("mamba_ssm_dtype", "mamba_ssm_cache_dtype") === "float32"
    ? 4
    : undefined;
}

export function gatedDelta({ keys, type, hidden, share }: Builder): Block {
  const keySize = keys.size("linear_key_head_dim");
  const heads = share(keys.size("linear_num_value_heads"));
  const values = heads * keys.size("linear_value_head_dim");
  const channels =
    2 * share(keys.size("linear_num_key_heads")) * keySize + values;
  const kernel = keys.size("linear_conv_kernel_dim");
  const input = type === "qwen3_next" ? "in_proj_qkvz" : "in_proj_qkv";
  return {
    matrices: [
      {
        name: `linear_attn.${input}`,
        rows: channels + values,
        columns: hidden,
      },
      {
        name: "linear_attn.in_proj_ba",
        rows: 2 * heads,
        columns: hidden,
        type: "model",
      },
      {
        name: "linear_attn.conv1d",
        rows: channels,
        columns: kernel,
        type: "model",
      },
      { name: "linear_attn.out_proj", rows: hidden, columns: values },
    ],
    live: 2 * (channels + values),
    caches: [
      {
        kind: "state",
        channels,
        taps: kernel - 1,
        elements: values * keySize,
        elementBytes: stateBytes(keys),
      },
    ],
  };
}

export function kimiDelta({ keys, hidden, share }: Builder): Block {
  const own = keys.section("linear_attn_config");
  const [heads, size] = [share(own.size("num_heads")), own.size("head_dim")];
  const width = heads * size;
  const isFullGate = Boolean(own.value("use_full_rank_gate"));
  const lowRank = isFullGate ? 1 : 2;
  const taps = own.size("short_conv_kernel_size") - 1;
  return {
    matrices: [
      {
        name: "self_attn.q_proj",
        rows: (isFullGate ? 4 : 3) * width,
        columns: hidden,
      },
      {
        name: "self_attn.f_a_proj",
        rows: lowRank * size + heads,
        columns: hidden,
      },
      { name: "self_attn.f_b_proj", rows: lowRank * width, columns: size },
      { name: "self_attn.o_proj", rows: hidden, columns: width },
    ],
    live: 6 * width,
    caches: [
      {
        kind: "state",
        channels: 3 * width,
        taps,
        elements: width * size,
        elementBytes: 4,
      },
    ],
  };
}

export function mamba({ keys, family, hidden, share }: Builder): Block {
  const name = family.mixerName ?? "mamba";
  const heads = share(keys.size("mamba_num_heads", "mamba_n_heads"));
  const width = heads * keys.size("mamba_head_dim", "mamba_d_head");
  const state = keys.size("ssm_state_size", "mamba_d_state");
  const channels =
    width + 2 * share(keys.size("n_groups", "mamba_n_groups")) * state;
  const kernel = keys.size("conv_kernel", "mamba_d_conv");
  return {
    matrices: [
      {
        name: `${name}.in_proj`,
        rows: width + channels + heads,
        columns: hidden,
      },
      {
        name: `${name}.conv1d`,
        rows: channels,
        columns: kernel,
        type: "model",
      },
      { name: `${name}.out_proj`, rows: hidden, columns: width },
    ],
    live: 3 * (channels + width),
    caches: [
      {
        kind: "state",
        channels,
        taps: kernel - 1,
        elements: width * state,
        elementBytes: stateBytes(keys),
      },
    ],
  };
}
