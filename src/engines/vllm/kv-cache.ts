// What vLLM's flags and version make of a KV cache. The arithmetic is in models/kv.ts.
import { GIB, Refusal } from "../../recipe/scalars.js";
import { modelCodes } from "../../models/codes.js";
import {
  kvBytesPerToken,
  shortfallOf,
  type Shortfall,
  type TokenSize,
} from "../../models/kv.js";
import { unsplitHeads } from "../../models/config.js";
import { gpuOfSize } from "../../models/gpus.js";
import { weightsOf } from "../../models/weights.js";
import { countOf, maxLengthOf, type EngineSettings } from "./instance.js";
import { flagOf } from "../flags/flag.js";
import { defaultBlockSize } from "./memory/defaults.js";
import { longestRequest } from "./memory/estimate.js";
import { poolOf, type Pool } from "./memory/pool.js";
import { memoryInputsOf } from "./memory/inputs.js";

const CONTEXT_PARALLEL = "decode-context-parallel-size";
/** Draft layers, and layers left unquantized, take bytes that the model's configuration does not show. */
const ENLARGING_FLAGS = [
  "speculative-config",
  "spec-method",
  "spec-model",
  "kv-cache-dtype-skip-layers",
];

export { defaultBlockSize };

/** It takes the smaller batches, and so the least cache for a window. */
const SMALL_GPU = gpuOfSize(GIB);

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

/** A cache must hold one request of full length, and one block more. Undefined unless it certainly does not. */
export function cacheShortfall(
  engine: EngineSettings,
  cacheBytes: number,
  measured?: number,
): Shortfall | undefined {
  const length = maxLengthOf(engine);
  const least = { ...engine, gpu: engine.gpu ?? SMALL_GPU };
  const size = leastTokenSize(least, measured);
  if (!length || size instanceof Refusal) return undefined;
  const shortfall = shortfallOf(cacheBytes, length, size);
  const pool = shortfall && size.request && groupedPool(least);
  if (!pool) return shortfall;
  const blocks = Math.floor(cacheBytes / Math.max(...pool.blockBytes));
  return { ...shortfall, heldTokens: longestRequest(pool, blocks, length) };
}

/** Undefined where vLLM's grouping of the model's layers cannot be followed. */
function groupedPool(engine: EngineSettings): Pool | undefined {
  const inputs = engine.config && memoryInputsOf(engine, engine.config);
  if (
    !inputs ||
    inputs instanceof Refusal ||
    engine.flags.some(({ refused }) => refused)
  )
    return undefined;
  const stages = weightsOf(inputs.config, inputs.sharding);
  if (stages instanceof Refusal) return undefined;
  const pool = poolOf(
    inputs,
    stages.map(({ layers }) => layers),
  );
  return pool instanceof Refusal ? undefined : pool;
}

function groupedTokenSize(engine: EngineSettings): TokenSize | undefined {
  const tokens = maxLengthOf(engine);
  const pool = groupedPool(engine);
  if (!tokens || !pool) return undefined;
  const [blocks, blockBytes] = [
    pool.blocksFor(tokens),
    Math.max(...pool.blockBytes),
  ];
  return {
    bytes: (blocks * blockBytes) / tokens,
    block: pool.blockTokens,
    request: { tokens, blocks, blockBytes },
  };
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
  const grouped =
    config.notUniform && !unsplitHeads(config, tp) && groupedTokenSize(engine);
  if (grouped) return grouped;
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
