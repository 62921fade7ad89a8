// What a job's engines make of a load, at either pace.
import type { Speed } from "./speed.js";

/** The engines of one role. */
export interface Pool {
  readonly speed: Speed;
  readonly workers: number;
  readonly dp: number;
  readonly pp: number;
  /** How many requests of this length one rank runs at once. */
  readonly holds: (length: number) => number;
}

/** In an aggregated job, both are one. */
export interface Pools {
  readonly prefill: Pool;
  readonly decode: Pool;
}

export interface Lengths {
  readonly isl: number;
  readonly osl: number;
  /** Of `isl`, the tokens that a prefix cache may hold. */
  readonly cached?: number;
}

export interface Latencies {
  readonly ttft: number;
  readonly tpot: number;
  readonly e2e: number;
}

export interface Target extends Partial<Latencies> {
  readonly attainment: number;
}

const MOST_REQUESTS = 1024;
/** A limit holds for nearly all requests, so their mean must stay below it. */
const MEAN_OF_LIMIT = 0.85;

const fresh = ({ isl, cached = 0 }: Lengths): number =>
  Math.max(1, isl - cached);

/** Those of a request that has the engines to itself, at the GPU's peak. */
export function leastLatencies(
  { prefill, decode }: Pools,
  lengths: Lengths,
): Latencies {
  const { isl, osl } = lengths;
  const ttft = prefill.speed.bound.prefill(fresh(lengths));
  const tpot = osl > 1 ? decode.speed.bound.step(1, isl) : 0;
  return { ttft, tpot, e2e: ttft + (osl - 1) * tpot };
}

/** Requests a second that no run at this concurrency passes. */
export function mostRate(
  pools: Pools,
  lengths: Lengths,
  concurrency: number,
): number {
  return concurrency / leastLatencies(pools, lengths).e2e;
}

/** A guess: steps of unlike sizes leave a pipeline's further stages idle half of the time. */
const busyStages = (pp: number): number => (1 + pp) / 2;

/** Seconds that a busy rank spends on each prompt. */
function promptSeconds({ speed, dp, pp }: Pool, lengths: Lengths): number {
  return speed.likely.prefill(fresh(lengths), dp) / busyStages(pp);
}

function stepSeconds(
  { speed, pp }: Pool,
  { isl, osl }: Lengths,
  batch: number,
): number {
  return speed.likely.step(Math.max(1, batch / busyStages(pp)), isl + osl / 2);
}

function mostBatch({ holds }: Pool, { isl, osl }: Lengths): number {
  return Math.max(1, Math.min(MOST_REQUESTS, holds(isl + osl / 2)));
}

/** The likely requests a second and TPOT with so many requests in flight. */
export function likelyAt(
  { prefill, decode }: Pools,
  lengths: Lengths,
  concurrency: number,
): { rate: number; tpot: number } {
  const ranks = Math.min(concurrency, decode.workers * decode.dp);
  const batch = Math.min(concurrency / ranks, mostBatch(decode, lengths));
  const prompt = promptSeconds(prefill, lengths);
  // An aggregated engine stops its answers for each of the other prompts.
  const stalls = prefill === decode ? (batch - 1) * prompt : 0;
  const tpot = stepSeconds(decode, lengths, batch) + stalls / lengths.osl;
  const rate = Math.min(
    (ranks * batch) / (prompt + lengths.osl * tpot),
    (prefill.workers * prefill.dp) / prompt,
  );
  return { rate, tpot };
}

/**
 * The requests a second that each side likely serves within a target, and the requests then in flight.
 * A side that likely misses it at any load gets a small rate, and the less the further it misses.
 */
export function likelyCapacity(
  pools: Pools,
  lengths: Lengths,
  { ttft = Infinity, tpot = Infinity, e2e = Infinity, attainment }: Target,
): Record<"prefill" | "decode" | "concurrency", number> {
  const { prefill, decode } = pools;
  const alone = prefill.speed.likely.prefill(fresh(lengths));
  const prompt = promptSeconds(prefill, lengths);
  const missing = (limit: number, likely: number): number =>
    0.05 * Math.min(1, limit / likely) ** 4;
  // Random arrivals queue for prefill: this is the tail of M/D/1.
  const waits = Math.max(0, Math.min(ttft, e2e / 2) - alone) / prompt;
  const busy = Math.max(
    missing(Math.min(ttft, e2e), alone),
    1 / (1 - Math.log(1 - attainment) / 2 / waits),
  );

  const limit = Math.max(0, Math.min(tpot, (e2e - alone) / lengths.osl));
  const ranks = decode.workers * decode.dp;
  const stall = prefill === decode ? prompt / lengths.osl : 0;
  const tpotAt = (batch: number): number =>
    stepSeconds(decode, lengths, batch) + (batch - 1) * stall;
  let [batch, tooMany] = [1, Math.floor(mostBatch(decode, lengths)) + 1];
  while (tooMany - batch > 1) {
    const middle = (batch + tooMany) >> 1;
    if (tpotAt(middle) <= MEAN_OF_LIMIT * limit) batch = middle;
    else tooMany = middle;
  }
  const share =
    tpotAt(1) > limit ? Math.max(1e-6, missing(limit, tpotAt(1))) : 1;
  return {
    prefill: (busy * prefill.workers * prefill.dp) / prompt,
    decode: (share * ranks * batch) / (lengths.osl * (tpotAt(batch) + stall)),
    concurrency: ranks * batch,
  };
}
