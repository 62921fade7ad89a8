// How fast one engine is, from the GPU's bandwidth and arithmetic. It prunes, orders and times, and is never a result.
import type { ModelConfig } from "../config.js";
import type { Gpu } from "../gpus.js";
import type { Format } from "../quantization.js";
import { peaksOf } from "./peaks.js";
import { tallyOf, type Reach, type Weights } from "./tally.js";

export interface EngineLayout {
  readonly tp: number;
  readonly pp: number;
  /** Ranks with requests of their own, which share out the routed experts. */
  readonly dp: number;
  readonly kvElementBytes?: number;
  /** Whether the engine quantises a plain checkpoint as it loads it. */
  readonly toFp8?: boolean;
  readonly speculates?: boolean;
}

/** Seconds, on one data-parallel rank. */
export interface Pace {
  /** For a prompt, while `ranks` of the engine's ranks each read one. */
  readonly prefill: (tokens: number, ranks?: number) => number;
  /** For one token of each of so many requests, of that length. */
  readonly step: (requests: number, length: number) => number;
}

export interface Speed {
  /** At the GPU's peak, with nothing lost: no engine is faster. */
  readonly bound: Pace;
  readonly likely: Pace;
  /** On one GPU. */
  readonly weightsBytes: number;
  readonly cacheBytes: (length: number) => number;
}

interface Losses {
  /** The shares of the peaks that are reached. */
  readonly bandwidth: number;
  readonly arithmetic: number;
  readonly expertArithmetic: number;
  /** Seconds for each layer: its kernels, its experts' kernels, and each doubling of the GPUs that exchange its output. */
  readonly layer: number;
  readonly mixture: number;
  readonly exchange: number;
  /** Bytes a second between GPUs, as a share of the memory's. */
  readonly link: number;
}

// A layer is several kernels in a row, each of which takes microseconds however small it is.
const NONE: Losses = {
  bandwidth: 1,
  arithmetic: 1,
  expertArithmetic: 1,
  layer: 10e-6,
  mixture: 0,
  exchange: 0,
  link: Infinity,
};

// `npm run bench:estimate` holds these against measured curves.
const USUAL: Losses = {
  bandwidth: 0.8,
  arithmetic: 0.63,
  expertArithmetic: 0.3,
  layer: 30e-6,
  mixture: 50e-6,
  exchange: 15e-6,
  link: 0.06,
};

/** What speculation is taken to gain, as nothing in a recipe says how often a draft is right. */
const DRAFT_GAIN = 1.5;

/** Undefined for a model or a GPU whose figures are not known. */
export function speedOf(
  config: ModelConfig,
  gpu: Gpu,
  layout: EngineLayout,
): Speed | undefined {
  const { tp, pp, dp, kvElementBytes = 2, toFp8 = false, speculates } = layout;
  const [peaks, tally] = [peaksOf(gpu), tallyOf(config, tp, toFp8)];
  if (!peaks || !tally) return undefined;
  const { dense, head, expert, experts, expertsPerToken, layers } = tally;
  const overCaches = (of: (cache: Reach) => number): number =>
    tally.caches.reduce((total, cache) => total + of(cache), 0);
  const cacheBytes = (length: number, reach: "kept" | "read"): number =>
    tally.stateBytes +
    kvElementBytes * overCaches((c) => c.elements * Math.min(length, c[reach]));

  const paceOf = (losses: Losses): Pace => {
    const isBound = losses === NONE;
    const bandwidth = peaks.bandwidth * losses.bandwidth;
    const computing = ({ flops }: Weights): number =>
      [...flops].reduce(
        (seconds, [format, count]) =>
          seconds + count / peaks.flops[bitsOf(format, gpu, isBound)],
        0,
      );
    const perToken = computing(dense) / losses.arithmetic;
    const perRouted =
      (computing(expert) * expertsPerToken) /
      (tp * dp) /
      losses.expertArithmetic;
    const sharers = experts > 0 ? tp * dp : tp;
    const fixed =
      layers *
      (losses.layer +
        (experts > 0 ? losses.mixture : 0) +
        losses.exchange * Math.log2(sharers));
    // Twice in each layer, a token's 16-bit state goes out and comes back.
    const perExchange =
      (8 * layers * tally.hidden * (1 - 1 / sharers)) /
      (peaks.bandwidth * losses.link);
    /** `all` counts the tokens of every rank. */
    const pass = (tokens: number, all: number): number => {
      // At best, all tokens pick the same experts.
      const touched =
        isBound || experts === 0
          ? expertsPerToken
          : experts * (1 - (1 - expertsPerToken / experts) ** all);
      const bytes =
        dense.bytes + head.bytes + (expert.bytes * touched) / (tp * dp);
      return (
        Math.max(bytes / bandwidth, tokens * perToken + all * perRouted) +
        tokens * perExchange +
        fixed
      );
    };
    const attention = isBound
      ? peaks.flops[8]
      : peaks.flops[16] * losses.arithmetic;
    return {
      prefill(tokens, ranks = 1) {
        const flops = overCaches(({ read, flops: each }) => {
          const seen = Math.min(tokens, read);
          return each * seen * (tokens - seen / 2);
        });
        const seconds = pass(tokens, tokens * ranks) + flops / attention;
        // The chunks of one prompt can fill a pipeline.
        return isBound ? seconds / pp : seconds;
      },
      step(requests, length) {
        const seconds =
          pass(requests, requests * (isBound ? 1 : dp)) +
          (requests * cacheBytes(length, "read")) / bandwidth;
        if (!speculates) return seconds;
        return isBound ? 0 : seconds / DRAFT_GAIN;
      },
    };
  };
  return {
    bound: paceOf(NONE),
    likely: paceOf(USUAL),
    weightsBytes:
      (dense.bytes + head.bytes + (expert.bytes * experts) / (tp * dp)) / pp,
    cacheBytes: (length) => cacheBytes(length, "kept") / pp,
  };
}

/** Weights in a format that the GPU lacks are widened first, which the bound does not count on. */
function bitsOf(
  format: Format | undefined,
  { computeCapability = 90 }: Gpu,
  isBound: boolean,
): 16 | 8 | 4 {
  if (!format || format.bits > 8) return 16;
  const bits = format.bits > 4 ? 8 : 4;
  const isNative =
    format.name.includes("FP") && computeCapability >= (bits === 8 ? 89 : 100);
  return isBound || isNative ? bits : 16;
}
