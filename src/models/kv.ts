// KV cache arithmetic. Every size is for one GPU.
import { Refusal, badValue } from "../recipe/scalars.js";
import { modelCodes } from "./codes.js";
import { unsplitHeads, type ModelConfig } from "./config.js";
import type { TokenCache } from "./shape/types.js";

export interface TokenSize {
  readonly bytes: number;
  /** The tokens in a block, which is the least that a cache hands out. */
  readonly block: number;
  /** Set where layers keep unequal amounts: `bytes` is then the average over one request of full length. */
  readonly request?: {
    readonly tokens: number;
    readonly blocks: number;
    readonly blockBytes: number;
  };
}

/** A cache that cannot hold one request. */
export interface Shortfall {
  /** The request's tokens. */
  readonly length: number;
  /** Of the longest request that it can serve. */
  readonly heldTokens: number;
  /** With the one block that is never handed out. */
  readonly neededBytes: number;
  /** Set where only that block is lacking: the engine boots, and such a request waits for ever. */
  readonly boots: boolean;
  readonly bytesPerToken: number;
}

/** The vLLM settings that change a token's size. */
export interface KvSettings {
  readonly tp?: number | undefined;
  readonly pp?: number | undefined;
  readonly kvCacheDtype?: string | undefined;
  /** `--dtype`, which `auto` KV follows. */
  readonly dtype?: string | undefined;
}

/** A refusal's reason is a whole clause, such as "the model is a hybrid...". */
export function kvBytesPerToken(
  config: ModelConfig,
  settings: KvSettings = {},
): number | Refusal {
  const { tp = 1, pp = 1 } = settings;
  if (config.notUniform) {
    return unknown(
      `the model ${config.notUniform}, so one size for each token would be wrong`,
    );
  }
  if (!config.layers) return lacks("num_hidden_layers");
  const heads = unsplitHeads(config, tp);
  if (heads) {
    return badValue(
      `the model's ${heads} cannot be split over ${tp} GPUs`,
      "use a tensor parallel size that divides them",
    );
  }
  if (pp > config.layers) {
    return badValue(
      `the model's ${config.layers} layers cannot be split over ${pp} pipeline stages`,
      "lower the pipeline size",
    );
  }
  const elements = elementsPerLayer(config, tp);
  if (elements instanceof Refusal) return elements;
  const bytes = elementBytesOf(config, settings);
  if (bytes instanceof Refusal) return bytes;
  // The stage with the most layers runs out first.
  return Math.ceil(config.layers / pp) * elements * bytes;
}

/** The tokens in the whole blocks that fit. */
export function tokensInBytes(
  bytes: number,
  bytesPerToken: number,
  blockSize: number,
): number {
  return Math.floor(bytes / (bytesPerToken * blockSize)) * blockSize;
}

/** The bytes of the fewest whole blocks that hold the tokens. */
export function bytesForTokens(
  tokens: number,
  bytesPerToken: number,
  blockSize: number,
): number {
  return Math.ceil(Math.ceil(tokens / blockSize) * (blockSize * bytesPerToken));
}

export function blockBytesOf({ bytes, block, request }: TokenSize): number {
  return request?.blockBytes ?? bytes * block;
}

export function tokensIn(
  cacheBytes: number,
  { bytes, block, request }: TokenSize,
): number {
  if (!request) return tokensInBytes(cacheBytes, bytes, block);
  return Math.floor(
    (Math.floor(cacheBytes / request.blockBytes) * request.tokens) /
      request.blocks,
  );
}

export function bytesFor(
  tokens: number,
  { bytes, block, request }: TokenSize,
): number {
  if (!request) return bytesForTokens(tokens, bytes, block);
  return (
    Math.ceil((tokens * request.blocks) / request.tokens) * request.blockBytes
  );
}

/** Undefined where the cache serves a request of `length` tokens. */
export function shortfallOf(
  cacheBytes: number,
  length: number,
  size: TokenSize,
): Shortfall | undefined {
  const [requestBytes, spare] = [
    bytesFor(length, size),
    Math.ceil(blockBytesOf(size)),
  ];
  if (cacheBytes >= requestBytes + spare) return undefined;
  return {
    length,
    heldTokens: tokensIn(Math.max(0, cacheBytes - spare), size),
    neededBytes: requestBytes + spare,
    boots: cacheBytes >= requestBytes,
    bytesPerToken: size.request ? Math.ceil(size.bytes) : size.bytes,
  };
}

/** DeepSeek-V4 keeps an entry in FP8, with its rotary part in 16 bits and its scales. */
export const COMPRESSED_ENTRY = 584;

/** A sparse indexer keeps one byte for each element, and a 32-bit scale for every 128. */
export function indexEntry({ elements }: TokenCache): number {
  return elements + Math.floor(elements / 128) * 4;
}

function elementsPerLayer(config: ModelConfig, tp: number): number | Refusal {
  const { latent, kvHeads, headSize } = config;
  if (latent) {
    // Every rank keeps the whole latent vector.
    if (!latent.ropeSize) return lacks("qk_rope_head_dim");
    return latent.rank + latent.ropeSize;
  }
  if (!kvHeads) return lacks("num_attention_heads");
  if (!headSize) return lacks("head_dim");
  return 2 * Math.max(1, Math.floor(kvHeads / tp)) * headSize;
}

export function elementBytesOf(
  config: ModelConfig,
  { kvCacheDtype = "auto", dtype = "auto" }: KvSettings,
): number | Refusal {
  const asked = kvCacheDtype.toLowerCase();
  const type = asked === "auto" ? (config.kvCacheDtype ?? dtype) : asked;
  // With `--dtype auto`, vLLM runs a float32 checkpoint in 16 bits.
  if (/^(?:auto|half|b?float16|[bf][fp]16)$/.test(type)) return 2;
  if (/^fp8(?:_e4m3|_e5m2|_inc)?$/.test(type)) return 1;
  if (/^float(?:32)?$/.test(type)) return 4;
  return new Refusal(
    modelCodes["kv-size-unknown"],
    `the size of a token in KV type \`${type}\` is not known`,
    "the known types are auto, bfloat16, float16, fp8, fp8_e4m3 and fp8_e5m2",
  );
}

function lacks(key: string): Refusal {
  return unknown(`the model's configuration has no \`${key}\``);
}

function unknown(reason: string): Refusal {
  return new Refusal(
    modelCodes["kv-size-unknown"],
    reason,
    "give the KV cache in bytes, or run `rigsmith observe` on a host that serves the model, which measures its tokens",
  );
}
