// Attention over keys and values: grouped, latent and compressed.
import type { Builder } from "./keys.js";
import type { Block, Matrix, TokenCache } from "./types.js";

const HEADS = ["num_attention_heads", "n_head"];

export function headSizeOf({ keys, hidden }: Builder): number {
  return (
    keys.optional("head_dim", "attention_head_dim") ||
    hidden / keys.size(...HEADS)
  );
}

export function attention(model: Builder, layer: number): Block {
  const { keys, type, family } = model;
  const build =
    type === "deepseek_v4"
      ? compressed
      : keys.value("kv_lora_rank")
        ? latent
        : grouped;
  const block = build(model, layer);
  const parent = family.mixerName ?? "self_attn";
  return {
    ...block,
    matrices: block.matrices.map((m) => ({
      ...m,
      name: `${parent}.${m.name}`,
    })),
  };
}

function reachOf(
  { keys, type }: Builder,
  layer: number,
): Pick<TokenCache, "kind" | "reach"> {
  if (type === "llama4") {
    const hasPositions =
      keys.list("no_rope_layers")?.[layer] ?? (layer + 1) % 4;
    const reach = keys.optional("attention_chunk_size");
    return hasPositions && reach ? { kind: "chunk", reach } : { kind: "full" };
  }
  // Qwen's files carry a window that is off unless they say otherwise.
  const isOn =
    keys.value("use_sliding_window") ?? !/^(?:qwen|mimo$)/.test(type);
  const reach = isOn ? keys.optional("sliding_window") : 0;
  const stated = keys.list("layer_types", "hybrid_layer_pattern")?.[layer];
  // EXAONE spells its pattern out, as in `LLLG`.
  const pattern = keys.value("sliding_window_pattern");
  const period =
    typeof pattern === "string" && /^L+G$/.test(pattern)
      ? pattern.length
      : keys.optional("sliding_window_pattern", "_sliding_window_pattern");
  const slides =
    stated === undefined
      ? layer >= keys.optional("max_window_layers") &&
        (!period || (layer + 1) % period > 0)
      : stated === "sliding_attention" || stated === 1;
  return slides && reach ? { kind: "window", reach } : { kind: "full" };
}

function grouped(model: Builder, layer: number): Block {
  const { keys, hidden, layers, share } = model;
  const reach = reachOf(model, layer);
  const isFull = reach.kind === "full";
  const heads = keys.size(...HEADS);
  // Some families give their full and their sliding layers heads of different sizes.
  const ownKvHeads = isFull
    ? keys.value("attention_k_eq_v") &&
      keys.optional("num_global_key_value_heads")
    : keys.optional("swa_num_key_value_heads");
  const kvHeads = share(
    Number(ownKvHeads) || keys.optional("num_key_value_heads") || heads,
  );
  const keySize =
    keys.optional(isFull ? "global_head_dim" : "swa_head_dim") ||
    headSizeOf(model);
  const valueSize = keys.optional("v_head_dim") || keySize;
  const queries =
    share(heads) * keySize * (keys.value("attn_output_gate") ? 2 : 1);
  const elements = kvHeads * (keySize + valueSize);
  const output = share(heads) * valueSize;

  const sparse = keys.section("sparse_attention_config");
  const index = sparse.list("sparse_attention_freq")?.[layer]
    ? sparse.size("sparse_index_dim")
    : 0;
  const caches: TokenCache[] = [{ ...reach, elements }];
  if (index)
    caches.push({ kind: "full", elements: index, holds: "block-index" });
  const borrowsCache =
    layer < layers && layer >= layers - keys.optional("num_kv_shared_layers");
  return {
    matrices: [
      {
        name: "q_proj",
        rows: queries + elements + index * (kvHeads + 1),
        columns: hidden,
      },
      { name: "o_proj", rows: hidden, columns: output },
    ],
    live: queries + elements + 1.5 * output,
    caches: borrowsCache ? [] : caches,
  };
}

function latent(model: Builder, layer: number): Block {
  const { keys, hidden, share } = model;
  const heads = share(keys.size(...HEADS));
  const [rank, queryRank] = [
    keys.size("kv_lora_rank"),
    keys.optional("q_lora_rank"),
  ];
  const [plain, rotary] = [
    keys.size("qk_nope_head_dim"),
    keys.size("qk_rope_head_dim"),
  ];
  const output = heads * keys.size("v_head_dim");
  const [queries, expanded] = [
    heads * (plain + rotary),
    heads * plain + output,
  ];
  const matrices: Matrix[] = [
    {
      name: "kv_a_proj_with_mqa",
      rows: queryRank + rank + rotary,
      columns: hidden,
    },
    {
      name: queryRank ? "q_b_proj" : "q_proj",
      rows: queries,
      columns: queryRank || hidden,
    },
    { name: "kv_b_proj", rows: expanded, columns: rank },
    { name: "o_proj", rows: hidden, columns: output },
  ];
  if (keys.value("mla_use_output_gate")) {
    matrices.push({ name: "g_proj", rows: output, columns: hidden });
  }
  const caches: TokenCache[] = [
    { kind: "full", elements: rank + rotary, holds: "latent" },
  ];
  if (hasIndexer(model, layer)) {
    const size = keys.size("index_head_dim");
    matrices.push(...indexer(model, size));
    caches.push({ kind: "full", elements: size, holds: "index" });
  }
  return { matrices, live: queries + output, caches, expanded };
}

/** Layers between those with an indexer reuse the tokens that the last one chose. */
function hasIndexer({ keys, layers }: Builder, layer: number): boolean {
  if (!keys.value("index_topk")) return false;
  if (layer >= layers) return true;
  const pattern = keys.value("index_topk_pattern");
  if (typeof pattern === "string" || Array.isArray(pattern))
    return pattern[layer] !== "S";
  const offset = Number(keys.value("index_skip_topk_offset") ?? 2);
  return (
    Math.max(0, layer - offset + 1) %
      (keys.optional("index_topk_freq") || 1) ===
    0
  );
}

/** Every rank holds all of it. */
function indexer({ keys, hidden }: Builder, keyRows: number): Matrix[] {
  const heads = keys.size("index_n_heads");
  const rows = heads * keys.size("index_head_dim");
  return [
    { name: "indexer.wq_b", rows, columns: keys.size("q_lora_rank") },
    {
      name: "indexer.wk",
      rows: keyRows + heads,
      columns: hidden,
      type: "model",
    },
  ];
}

/** A short window of every token, and for most layers one entry for each 4 or 128 earlier ones. */
function compressed(model: Builder, layer: number): Block {
  const { keys, hidden, layers, share } = model;
  const [heads, size] = [keys.size(...HEADS), keys.size("head_dim")];
  const groups = keys.optional("o_groups") || heads / 8;
  const [queries, queryRank] = [share(heads) * size, keys.size("q_lora_rank")];
  const output = share(groups) * keys.size("o_lora_rank");
  const streams = keys.size("hc_mult");
  const matrices: Matrix[] = [
    { name: "wq_a", rows: queryRank + size, columns: hidden },
    { name: "wq_b", rows: queries, columns: queryRank },
    { name: "wo_a", rows: output, columns: (heads * size) / groups },
    { name: "wo_b", rows: hidden, columns: output },
    {
      name: "hc",
      rows: 2 * (2 + streams) * streams,
      columns: streams * hidden,
      type: "float32",
    },
  ];
  const caches: TokenCache[] = [
    {
      kind: "window",
      reach: keys.size("sliding_window"),
      elements: size,
      holds: "latent",
    },
  ];
  const usual = layer < 2 || layer % 2 ? 128 : 4;
  const compression =
    layer < layers ? Number(keys.list("compress_ratios")?.[layer] ?? usual) : 0;
  // The finer compression reads two overlapping spans.
  const spans = compression === 4 ? 2 : 1;
  const keep = (elements: number, holds: "latent" | "index"): number => {
    const state = 2 * spans * elements;
    caches.push(
      { kind: "full", elements, holds, compression },
      {
        kind: "window",
        reach: spans * compression,
        elements: state,
        holds: "compressor",
      },
    );
    return state;
  };
  if (compression > 1) {
    matrices.push({
      name: "compressor",
      rows: keep(size, "latent"),
      columns: hidden,
      type: "model",
    });
  }
  if (compression === 4) {
    matrices.push(
      ...indexer(model, keep(keys.size("index_head_dim"), "index")),
    );
  }
  return { matrices, live: 2 * queries + streams * hidden, caches };
}
