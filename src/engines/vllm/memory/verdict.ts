// Whether an estimate boots, and how sure that is.
import { grouped } from "../../../formats/plain.js";
import { rememberedFor } from "../../../formats/remembered.js";
import { CONTEXT, inGib } from "../../../models/budget.js";
import {
  verdictOn,
  type Demand,
  type Trouble,
  type Verdict,
} from "../../../models/fit.js";
import { GIB } from "../../../recipe/scalars.js";
import { longestRequest, type Estimate, type Rank } from "./estimate.js";

const UTILIZATION = "gpu-memory-utilization";
const PIN = "kv-cache-memory-bytes";
const EXACT = [0, 0] as const;

export const verdictOf = rememberedFor(judge);

function judge(estimate: Estimate): Verdict {
  const demands = [
    ...bootCheck(estimate),
    ...estimate.ranks.flatMap((rank) => [...demandsOf(estimate, rank)]),
  ];
  const later = estimate.ranks.map((rank) => laterTrouble(estimate, rank));
  return verdictOn(demands, later.find(Boolean));
}

function* bootCheck({ inputs, gpu }: Estimate): Iterable<Demand> {
  const [asked, free] = [
    gpu.capacity * inputs.utilization,
    gpu.capacity - CONTEXT,
  ];
  if (inputs.isExtensible) return;
  yield {
    left: free - asked,
    error: [CONTEXT / 2, 0],
    reason: `a utilization of ${inputs.utilization} asks for ${inGib(asked)} at boot, when only ${inGib(free)} are free`,
    flag: UTILIZATION,
    fix: `lower \`${UTILIZATION}\``,
  };
}

/** On several GPUs, and on GPUs that were never measured, little but the weights is sure. */
function errorOf(
  { inputs, gpu }: Estimate,
  { weights, working }: Rank,
): Demand["error"] {
  const isMeasured = inputs.gpus === 1 && gpu.computeCapability === 90;
  const base = 0.005 * weights + 0.5 * GIB;
  return [
    base + working.profiled * (isMeasured ? 0.25 : 1),
    base + (inputs.gpus > 1 ? 2 * GIB : 0),
  ];
}

function* demandsOf(estimate: Estimate, rank: Rank): Iterable<Demand> {
  const { inputs, gpu, pool, blocks, length } = estimate;
  const { weights, working, blockBytes } = rank;
  const error = errorOf(estimate, rank);
  const oneGpu = `one ${gpu.name}`;
  const cache = blocks * blockBytes;
  const isPinned = inputs.pin !== undefined || cache > Math.max(0, rank.room);
  const limit = isPinned ? gpu.capacity : gpu.capacity * inputs.utilization;
  const rest = isPinned
    ? working.resident + working.transient
    : limit - weights - rank.room;
  const share = isPinned
    ? `${oneGpu} has ${inGib(limit)}`
    : `a utilization of ${inputs.utilization} gives ${inGib(limit)} of ${oneGpu}`;
  yield {
    left: limit - weights - rest,
    error,
    reason: `the weights take ${inGib(weights)} of each GPU and activations ${inGib(rest)}, and ${share}`,
    ...(weights + rest < 0.97 * gpu.capacity &&
      !isPinned && { fix: `raise \`${UTILIZATION}\`` }),
  };
  if (isPinned) {
    yield {
      left: limit - weights - rest - cache,
      error,
      reason: `a KV cache of ${inGib(cache)}, ${inGib(weights)} of weights and ${inGib(rest)} of activations take ${inGib(cache + weights + rest)}, and ${share}`,
      flag: PIN,
      fix: `pin at most ${inGib(Math.max(0, limit - weights - working.ready - working.growth))}`,
    };
  }

  const room = isPinned ? cache : rank.room;
  const has = isPinned
    ? `${inGib(room)} are pinned`
    : `${inGib(room)} are left of ${inGib(limit)} on ${oneGpu}, beside ${inGib(weights)} of weights and ${inGib(rest)} of activations`;
  const needed = pool.blocksFor(length) * blockBytes;
  const longest = longestRequest(
    pool,
    isPinned ? blocks : blocks - error[1] / blockBytes,
    length,
  );
  yield {
    left: room - needed,
    error: isPinned ? EXACT : inputs.fitsLength ? [error[0], 0] : error,
    reason: `one request of ${grouped(length)} tokens needs ${inGib(needed)} of KV cache, and ${has}`,
    flag: isPinned ? PIN : "max-model-len",
    ...(longest > 0 && {
      fix: `set \`max-model-len\` to ${grouped(longest)} or less`,
    }),
  };
  if (!pool.hasStates || !inputs.hasFullGraphs) return;
  yield {
    left: room - inputs.requests * blockBytes,
    error: isPinned ? EXACT : error,
    reason: `a hybrid needs a block of cache for each of its ${grouped(inputs.requests)} \`max-num-seqs\`, ${inGib(inputs.requests * blockBytes)} in all, and ${has}`,
    flag: "max-num-seqs",
    fix: `set \`max-num-seqs\` to ${grouped(Math.max(1, Math.floor(isPinned ? blocks : blocks - error[1] / blockBytes)))} or less`,
  };
}

/** What may stop an engine that has booted. */
function laterTrouble(
  estimate: Estimate,
  { weights, working, blockBytes }: Rank,
): Trouble | undefined {
  const { inputs, gpu, pool, blocks, length } = estimate;
  if (blocks === pool.blocksFor(length)) {
    return {
      reason: `the cache holds exactly one request of ${grouped(length)} tokens, but vLLM keeps one block back, so such a request waits for ever`,
      flag: PIN,
      fix: `pin at least ${grouped((blocks + 1) * blockBytes)} bytes`,
    };
  }
  // What the allocator has merely cached, it frees when the GPU is full.
  const peak =
    weights +
    blocks * blockBytes +
    working.resident +
    Math.max(working.transient, working.growth / 2);
  if (inputs.isExtensible || peak <= gpu.capacity) return undefined;
  const flag = inputs.pin ? PIN : UTILIZATION;
  return {
    reason: `full batches may take it to ${inGib(peak)}, and one ${gpu.name} has ${inGib(gpu.capacity)}`,
    flag,
    fix: `lower \`${flag}\` or \`max-num-batched-tokens\``,
  };
}
