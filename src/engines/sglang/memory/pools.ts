// How SGLang 0.5.16 shares its cache out among tokens, sliding windows and states
// (model_executor/pool_configurator.py and mem_cache/kv_cache_configurator.py).
import type { Gpu } from "../../../models/gpus.js";
import {
  COMPRESSED_ENTRY,
  elementBytesOf,
  indexEntry,
} from "../../../models/kv.js";
import type { Model } from "../../../models/model.js";
import type { Cache, Layer } from "../../../models/shape/types.js";
import { Refusal } from "../../../recipe/scalars.js";
import {
  algorithmOf,
  chunkOf,
  hasWindowPool,
  requestCapOf,
  tokensEachOf,
} from "../defaults.js";
import type { Settings } from "../settings.js";
import type { Sizes } from "./fraction.js";

/** Bytes on one GPU. */
interface Costs {
  /** Of a token in the pool of full layers, and in that of windows. */
  full: number;
  window: number;
  /** Of one slot of Mamba or linear state. */
  state: number;
  /** Of DeepSeek-V4's coarse compressors, for each running request. */
  request: number;
}

export interface Pools {
  readonly tokens: number;
  readonly bytes: number;
  /** What is taken before the first token. */
  readonly fixedBytes: number;
  readonly bytesPerToken: number;
  /** Those that the states allow. */
  readonly requests: number;
  /** The requests of so many tokens that it holds. */
  readonly held: (tokens: number) => number;
}

export interface Engine {
  readonly flags: Settings;
  readonly sizes: Sizes;
  readonly model: Model;
  readonly gpu: Gpu;
}

const EVICTION_INTERVAL = 128;

export function requestsPerRank({ flags, sizes, model }: Engine): number {
  const cap = requestCapOf(flags, model.type) ?? Infinity;
  return Math.floor(cap / (sizes.dpAttention ? sizes.dp : 1));
}

/** What a stage's layers make of `room` bytes. */
export function poolsOf(
  engine: Engine,
  layers: readonly Layer[],
  room: number,
): Pools | Refusal {
  const { flags, model } = engine;
  const caches = layers.flatMap(({ mixer }) => mixer.caches ?? []);
  const costs = costsOf(engine, caches);
  if (costs instanceof Refusal) return costs;
  const page = flags.count("page-size") || (model.isDeepSeekV4 ? 256 : 1);
  const reach = Math.max(
    0,
    ...caches.map((cache) => (cache.kind === "state" ? 0 : (cache.reach ?? 0))),
  );
  const cap = requestsPerRank(engine);
  const states = statesOf(engine, costs.state, Math.max(0, room));
  const windows = windowsOf(engine, reach + page);
  const fixedBytes =
    states.bytes +
    windows.tokens * costs.window +
    (costs.request && costs.request * (cap + 1));
  const bytesPerToken = costs.full + windows.ratio * costs.window;
  const most = Math.min(
    Math.max(0, room - fixedBytes) / Math.max(1, bytesPerToken),
    flags.count("max-total-tokens") ?? Infinity,
  );
  const tokens = Math.floor(most / page) * page;
  const windowTokens = windows.tokens + windows.ratio * tokens;
  return {
    tokens,
    bytes: tokens > 0 ? Math.round(fixedBytes + tokens * bytesPerToken) : 0,
    fixedBytes,
    bytesPerToken,
    requests: states.requests,
    held: (length) =>
      Math.floor(
        Math.min(
          tokens / (Math.ceil(length / page) * page),
          costs.window
            ? windowTokens / Math.min(length, reach + page)
            : Infinity,
          states.requests,
        ),
      ),
  };
}

function costsOf(
  { flags, model, gpu }: Engine,
  caches: readonly Cache[],
): Costs | Refusal {
  const isSparse = caches.some(
    (c) => c.kind !== "state" && c.holds === "index",
  );
  const asked = flags.text("kv-cache-dtype") ?? "auto";
  const isFp8 =
    asked === "auto" && isSparse && (gpu.computeCapability ?? 0) >= 100;
  const element = elementBytesOf(model.config, {
    kvCacheDtype: isFp8 ? "fp8" : asked,
    dtype: flags.text("dtype"),
  });
  if (element instanceof Refusal) return element;
  const stateType =
    flags.text("mamba-ssm-dtype") ?? model.value("mamba_ssm_dtype");
  const stateElement = String(stateType).endsWith("16") ? 2 : 4;
  const hasWindows = hasWindowPool(flags, model);
  const rings = algorithmOf(flags) ? 2 : 1;

  const costs = { full: 0, window: 0, state: 0, request: 0 };
  for (const cache of caches) {
    if (cache.kind === "state") {
      costs.state +=
        2 * cache.channels * cache.taps + stateElement * cache.elements;
      continue;
    }
    const { holds, elements, kind, reach = 0, compression = 1 } = cache;
    if (holds === "compressor") {
      // The fine one has a ring for each page of the window, and the coarse one for each request.
      const ring = 4 * elements * reach * rings;
      if (reach < 128) costs.window += ring / (model.window ?? 128);
      else costs.request += ring;
      continue;
    }
    const entry =
      holds === "index"
        ? indexEntry(cache)
        : model.isDeepSeekV4
          ? COMPRESSED_ENTRY
          : elements * (holds === "block-index" ? 2 : element);
    const pool = hasWindows && kind !== "full" ? "window" : "full";
    costs[pool] += entry / compression;
  }
  return costs;
}

/** The pool of windows is a share of the tokens or, with no prefix cache and a cap on requests, just what those need. */
function windowsOf(
  engine: Engine,
  reach: number,
): { tokens: number; ratio: number } {
  const { flags, sizes, model, gpu } = engine;
  const cap = requestsPerRank(engine);
  if (
    model.isDeepSeekV4 ||
    cap === Infinity ||
    !flags.isOn("disable-radix-cache")
  ) {
    const usual = /^(?:DeepseekV4|Inkling)/.test(model.architecture ?? "")
      ? 0.1
      : 0.8;
    const ratio = Number(flags.text("swa-full-tokens-ratio") ?? usual);
    return { tokens: 0, ratio };
  }
  const chunk = (chunkOf(flags, gpu) ?? 0) / (sizes.dpAttention ? sizes.dp : 1);
  const each = reach + EVICTION_INTERVAL * tokensEachOf(flags);
  const inFlight = sizes.role === "decode" ? 0 : 2 * chunk;
  return { tokens: each * cap + inFlight, ratio: 0 };
}

function statesOf(
  engine: Engine,
  slotBytes: number,
  room: number,
): { bytes: number; requests: number } {
  if (slotBytes === 0) return { bytes: 0, requests: Infinity };
  const { flags, sizes } = engine;
  const cap = requestsPerRank(engine);
  const each = slotsEach(flags);
  // A request also keeps a state for each token that it drafts.
  const drafts = algorithmOf(flags) ? tokensEachOf(flags) : 0;
  const given = flags.count("max-mamba-cache-size");
  const ratio = Number(flags.text("mamba-full-memory-ratio") ?? 0.9);
  const slots = Math.floor(
    given !== undefined
      ? given / (sizes.dpAttention ? sizes.dp : 1)
      : each === 1 && cap < Infinity
        ? cap
        : (room * ratio) / (1 + ratio) / (slotBytes * (1 + drafts / each)),
  );
  const requests = Math.floor(slots / each);
  const bytes = slotBytes * (slots + Math.min(cap, requests) * drafts);
  return { bytes, requests };
}

/** A prefix cache keeps further states for each running request. */
function slotsEach(flags: Settings): number {
  if (flags.isOn("disable-radix-cache")) return 1;
  const strategy =
    flags.text("mamba-radix-cache-strategy") ??
    flags.text("mamba-scheduler-strategy");
  if (strategy === "no_buffer") return 3;
  return strategy?.endsWith("lazy") || flags.isOn("disable-overlap-schedule")
    ? 4
    : 5;
}
