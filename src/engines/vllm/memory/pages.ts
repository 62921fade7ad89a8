// What each layer asks of vLLM's cache: the size of a page, and the pages of a request.
import {
  COMPRESSED_ENTRY,
  elementBytesOf,
  indexEntry,
} from "../../../models/kv.js";
import type {
  Cache,
  StateCache,
  TokenCache,
} from "../../../models/shape/types.js";
import { roundUp } from "../../../models/weights.js";
import { Refusal } from "../../../recipe/scalars.js";
import { connectorWithoutGroups } from "../connectors.js";
import { defaultBlockSize, isSince } from "./defaults.js";
import type { MemoryInputs } from "./inputs.js";

export interface Page {
  readonly stage: number;
  readonly kind: Cache["kind"];
  /** Of a window or a chunk, in tokens. */
  readonly reach: number;
  readonly tokens: number;
  readonly bytes: number;
}

// DeepSeek's FP8 layouts keep the rotary part in 16 bits, and scales beside the rest.
const SPARSE_ENTRY = 656;
const COMPRESSED_ALIGNMENT = 576;

/** `caches` lists those of each pipeline stage. */
export function pagesOf(
  inputs: MemoryInputs,
  caches: readonly (readonly Cache[])[],
): Page[] | Refusal {
  const { settings, config } = inputs;
  const type = settings.text("kv-cache-dtype");
  const elementBytes =
    type === "fp8_ds_mla"
      ? 1
      : elementBytesOf(config, {
          kvCacheDtype: type,
          dtype: settings.text("dtype"),
        });
  if (elementBytes instanceof Refusal) return elementBytes;
  const all = caches.flat();
  const holds = (what: TokenCache["holds"]): boolean =>
    all.some((c) => c.kind !== "state" && c.holds === what);
  if (holds("compressor")) {
    return caches.flatMap((own, stage) =>
      own.flatMap((cache) =>
        cache.kind === "state" ? [] : compressedPage(cache, stage),
      ),
    );
  }

  const isPacked =
    holds("index") &&
    (type === "fp8_ds_mla" || (settings.gpu?.computeCapability ?? 90) < 100);
  const entryBytes = (cache: TokenCache): number => {
    if (cache.holds === "index") return indexEntry(cache);
    if (cache.holds === "block-index") {
      const isFp8 = JSON.stringify(
        settings.json("attention-config")?.indexer_kv_dtype ?? "",
      ).includes("fp8");
      return cache.elements * (isFp8 ? 1 : 2);
    }
    return isPacked && elementBytes === 1
      ? SPARSE_ENTRY
      : cache.elements * elementBytes;
  };
  const asked =
    settings.count("block-size") ||
    (holds("block-index")
      ? 128
      : holds("index")
        ? 64
        : defaultBlockSize(settings.version));
  // A hybrid's blocks grow until a page of attention is as large as a state.
  const state = Math.max(
    0,
    ...all.map((c) => (c.kind === "state" ? stateBytes(inputs, c) : 0)),
  );
  const entry = Math.max(
    1,
    ...all.map((c) => (c.kind === "state" ? 0 : entryBytes(c))),
  );
  const step =
    stateMode(inputs) === "all"
      ? Math.max(
          asked,
          Number(config.raw.chunk_size ?? config.raw.mamba_chunk_size) || 256,
        )
      : asked;
  const tokens = Math.max(asked, roundUp(state / entry, step));
  const pages = caches.flatMap((own, stage) =>
    own.map((cache): Page => {
      const [reach, bytes] =
        cache.kind === "state"
          ? [0, entry]
          : [cache.reach ?? 0, entryBytes(cache)];
      return { stage, kind: cache.kind, reach, tokens, bytes: tokens * bytes };
    }),
  );
  const keepsAll = keepsEveryToken(inputs, pages);
  const hasNoWindow = settings.switch("disable-sliding-window");
  return pages.map((page) =>
    (keepsAll && page.reach) || (hasNoWindow && page.kind === "window")
      ? { ...page, kind: "full", reach: 0 }
      : page,
  );
}

function compressedPage(cache: TokenCache, stage: number): Page {
  const { kind, reach = 0, holds, elements, compression = 1 } = cache;
  const [tokens, entry] =
    holds === "compressor"
      ? [reach === 8 ? 4 : 8, elements * 4]
      : [
          kind === "window" ? 64 : 256,
          holds === "index" ? indexEntry(cache) : COMPRESSED_ENTRY,
        ];
  return {
    stage,
    kind,
    reach,
    tokens,
    bytes: roundUp((tokens / compression) * entry, COMPRESSED_ALIGNMENT),
  };
}

function stateBytes(
  { settings, elementBytes, draftTokens }: MemoryInputs,
  cache: StateCache,
): number {
  const asked = (name: string): number | undefined => {
    const type = settings.text(name) ?? "auto";
    return type === "auto" ? undefined : type === "float32" ? 4 : 2;
  };
  const inputBytes = asked("mamba-cache-dtype") ?? elementBytes;
  const bytes =
    asked("mamba-ssm-cache-dtype") ?? cache.elementBytes ?? inputBytes;
  return (
    cache.channels * (cache.taps + draftTokens) * inputBytes +
    cache.elements * bytes
  );
}

/** Prefix caching keeps a hybrid's state at the last block's end, or at every block's. */
export function stateMode({
  settings,
  shape,
}: MemoryInputs): "none" | "align" | "all" {
  const isNew = isSince("0.34", settings.version);
  if (!(settings.switch("enable-prefix-caching") ?? isNew)) return "none";
  const keepsAll =
    !isNew &&
    shape.family.cachesEveryState &&
    settings.text("mamba-cache-mode") !== "align";
  return keepsAll ? "all" : "align";
}

/** Without its hybrid manager, vLLM treats a window beside full layers as one of them. */
function keepsEveryToken(
  { settings }: MemoryInputs,
  pages: readonly Page[],
): boolean {
  const isOff =
    settings.switch("disable-hybrid-kv-cache-manager") ??
    connectorWithoutGroups(settings.connectors);
  return Boolean(isOff) && pages.some(({ kind }) => kind === "full");
}
