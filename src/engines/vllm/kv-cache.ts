// What vLLM's flags and version make of a KV cache. The arithmetic is in models/kv.ts.
import { Refusal } from "../../recipe/scalars.js";
import { modelCodes } from "../../models/codes.js";
import {
  kvBytesPerToken,
  shortfallOf,
  type Shortfall,
  type TokenSize,
} from "../../models/kv.js";
import { versionRank } from "../version.js";
import { countOf, maxLengthOf, type EngineSettings } from "./instance.js";
import { flagOf } from "./flags/flag.js";

const CONTEXT_PARALLEL = "decode-context-parallel-size";
/** Draft layers, and layers left unquantized, take bytes that the model's configuration does not show. */
const ENLARGING_FLAGS = [
  "speculative-config",
  "spec-method",
  "spec-model",
  "kv-cache-dtype-skip-layers",
];

/** With no version, the smaller size, which refuses no cache that might do. */
export function defaultBlockSize(version = "0.0"): number {
  return versionRank(version) >= versionRank("0.34") ? 64 : 16;
}

/** `measured` is a token's bytes on each GPU, where a boot has shown them. A refusal says why the size cannot be known. */
export function tokenSizeOf(
  engine: EngineSettings,
  measured?: number,
): TokenSize | Refusal {
  const size = leastTokenSize(engine, measured);
  if (measured || size instanceof Refusal) return size;
  const enlarging = ENLARGING_FLAGS.find(
    (name) => (valueOf(engine, name) ?? "None") !== "None",
  );
  return enlarging ? resizedBy(enlarging) : size;
}

/** vLLM refuses to boot with a cache that cannot hold one request of full length. Undefined unless that is certain. */
export function cacheShortfall(
  engine: EngineSettings,
  cacheBytes: number,
  measured?: number,
): Shortfall | undefined {
  const length = maxLengthOf(engine);
  const size = leastTokenSize(engine, measured);
  if (!length || size instanceof Refusal) return undefined;
  return shortfallOf(cacheBytes, length, size);
}

function leastTokenSize(
  engine: EngineSettings,
  measured: number | undefined,
): TokenSize | Refusal {
  const { config, tp, pp, version } = engine;
  // Each of these ranks keeps its share of the tokens, so a block on each holds that many times more.
  const ranks = countOf(engine, CONTEXT_PARALLEL) || 1;
  const block =
    (countOf(engine, "block-size") || defaultBlockSize(version)) * ranks;
  if (measured) return { bytes: measured, block };
  if (!config) {
    return new Refusal(
      modelCodes["kv-size-unknown"],
      "the seat has no `model.config`",
      "name the model's config.json under `model.config`",
    );
  }
  if (valueOf(engine, CONTEXT_PARALLEL) === "")
    return resizedBy(CONTEXT_PARALLEL);
  const bytes = kvBytesPerToken(config, {
    tp,
    pp,
    kvCacheDtype: valueOf(engine, "kv-cache-dtype"),
    dtype: valueOf(engine, "dtype"),
  });
  return bytes instanceof Refusal ? bytes : { bytes: bytes / ranks, block };
}

/** Empty for a flag that is set to what cannot be told. */
function valueOf({ flags }: EngineSettings, name: string): string | undefined {
  const flag = flagOf(flags, name);
  return flag && (flag.refused ? "" : String(flag.value));
}

function resizedBy(flag: string): Refusal {
  const reason = `\`--${flag}\` changes the size of a token`;
  return new Refusal(modelCodes["kv-size-unknown"], reason);
}
