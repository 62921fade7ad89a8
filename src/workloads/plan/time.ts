// How long a workload takes.
import { sum } from "../../formats/stored/lists.js";
import {
  likelyAt,
  likelyCapacity,
  mostRate,
  type Lengths,
  type Pools,
} from "../../models/speed/load.js";
import type { BenchmarkSettings } from "../schema.js";
import type { BenchmarkPlan, Point } from "./benchmark.js";
import { promptsAt, promptsAtRate } from "./lengths.js";

export interface Seconds {
  readonly likely: number;
  /** At the GPU's peak. */
  readonly least: number;
}

export interface WorkloadTime extends Seconds {
  readonly benchmark: BenchmarkPlan;
  /** Undefined under a search. */
  readonly longest: (Seconds & { readonly point: Point }) | undefined;
}

type Load = Pick<Point, "concurrency" | "rate" | "prompts">;

const SEARCHED_LOADS = 7;
/** For the warm-up's start, the drain and the verdict. */
const BETWEEN_POINTS = 5;
/** On an H200, 2% took from 2 to 7 waves. */
const PRECISE_WAVES = 5;

/** Undefined where a file or a command of the user's decides them. */
export function lengthsOf(
  settings: BenchmarkSettings,
  which: "mean" | "shortest",
): Lengths | undefined {
  const { isl, osl, dataset, "random-range-ratio": ratio } = settings;
  if (!isl || !osl || dataset) return undefined;
  const share = which === "mean" ? (1 + ratio) / 2 : ratio;
  return {
    isl: Math.max(1, Math.floor(isl * share)),
    osl: Math.max(1, Math.floor(osl * share)),
    cached: settings["shared-prefix"],
  };
}

/** Without `pools`, only points of a rate or a duration have a time. */
export function workloadTime(
  benchmark: BenchmarkPlan,
  pools: Pools | undefined,
): WorkloadTime | undefined {
  const { settings, search, points, profile, wholeTrace } = benchmark;
  if (wholeTrace || settings.client === "command") return undefined;
  const loads = search
    ? [searchedLoad(benchmark, pools)]
    : [...points, ...(profile ? [profile] : [])];
  const times = loads.flatMap(
    (load) => (load && pointTime(settings, load, pools)) ?? [],
  );
  if (times.length < loads.length) return undefined;
  const likely = sum(times.map((time) => time.likely + BETWEEN_POINTS));
  if (search)
    return {
      benchmark,
      likely: SEARCHED_LOADS * likely,
      least: 0,
      longest: undefined,
    };
  const longest = points
    .map((point, at) => ({ ...(times[at] as Seconds), point }))
    .reduce<WorkloadTime["longest"]>(
      (most, own) => (most && most.likely >= own.likely ? most : own),
      undefined,
    );
  return {
    benchmark,
    likely,
    least: sum(times.map(({ least }) => least)),
    longest,
  };
}

/** A search spends most of its time near its answer. */
function searchedLoad(
  { settings, search }: BenchmarkPlan,
  pools: Pools | undefined,
): Load | undefined {
  const lengths = lengthsOf(settings, "mean");
  if (!search || !pools || !lengths || !settings.slo) return undefined;
  const {
    prefill,
    decode,
    concurrency: held,
  } = likelyCapacity(pools, lengths, settings.slo);
  const bounded = (load: number): number =>
    Math.min(search.max, Math.max(search.min, load));
  if (search.over === "concurrency") {
    const concurrency = bounded(held);
    return {
      concurrency,
      rate: undefined,
      prompts: promptsAt(settings, concurrency),
    };
  }
  const rate = bounded(Math.min(prefill, decode));
  return {
    concurrency: settings.concurrency[0],
    rate,
    prompts: promptsAtRate(settings, rate),
  };
}

function pointTime(
  settings: BenchmarkSettings,
  { concurrency, rate: own, prompts }: Load,
  pools: Pools | undefined,
): Seconds | undefined {
  const { duration, precision, slo } = settings;
  const rate = own ?? settings["request-rate"];
  const [mean, shortest] = [
    lengthsOf(settings, "mean"),
    lengthsOf(settings, "shortest"),
  ];
  const atOnce = Math.min(prompts, concurrency ?? prompts);
  const served = pools && mean && likelyAt(pools, mean, atOnce).rate;
  const last = pools && mean ? 1 / likelyAt(pools, mean, 1).rate : 0;
  if (duration)
    return { likely: duration + last, least: precision ? 0 : duration };
  // An overloaded point of a rate ends early.
  if (own) return { likely: prompts / own + last, least: 0 };
  if (!served || !shortest)
    return rate ? { likely: prompts / rate, least: 0 } : undefined;
  const sent = precision
    ? Math.min(prompts, Math.max(16, PRECISE_WAVES * atOnce))
    : prompts;
  return {
    likely: sent / Math.min(served, rate ?? Infinity) + last,
    least: precision || slo ? 0 : prompts / mostRate(pools, shortest, atOnce),
  };
}
