import type { EngineShape } from "../../engines/engine.js";
import { sum } from "../../formats/stored/lists.js";
import type { Command, Step } from "../../services/service.js";
import type { Variable } from "../../services/variable.js";
import type { Workload } from "../../services/workload.js";
import type { Load } from "../client.js";
import { CLIENTS } from "../index.js";
import type { BenchmarkSettings } from "../schema.js";
import { leastPrompts, poolOf, promptsAt, promptsAtRate } from "./lengths.js";
import { searchBounds, type SearchBounds } from "./search.js";

const WARMUPS_PER_GPU = 16;

export interface Point<Count = number> extends Step {
  /** Undefined for a rate with no cap. */
  readonly concurrency: Count | undefined;
  /** Undefined unless it has one of its own. */
  readonly rate: Count | undefined;
  /** Counts from 1. Undefined where each point runs once. */
  readonly repeat: number | undefined;
  readonly prompts: Count;
  readonly env: readonly Variable[];
  /** The result's file name. */
  readonly result: string;
}

export interface SearchPlan extends SearchBounds {
  readonly pool: number;
  readonly leastPrompts: number;
  readonly promptsPerConcurrency: number;
  readonly warmupsPerConcurrency: number;
  readonly mostWarmups: number | undefined;
  /** With `<point.NAME>` for what the runner fills in at each load. */
  readonly point: Point<number | string>;
}

export interface BenchmarkPlan extends Workload<BenchmarkSettings> {
  readonly command: Command;
  /** The trace whose every line each point replays. The node counts them, so a point's `prompts` is only the least. */
  readonly wholeTrace: string | undefined;
  /** None under a search. */
  readonly points: readonly Point[];
  readonly search: SearchPlan | undefined;
  /** One more run of a point, whose figures are not kept. */
  readonly profile: Point | undefined;
}

export function planBenchmark(
  jobName: string,
  workload: Workload<BenchmarkSettings>,
  shapes: readonly EngineShape[],
  { command, seconds }: Pick<Step, "command" | "seconds">,
  wholeTrace: string | undefined,
): BenchmarkPlan {
  const { name, settings } = workload;
  const { repeats, profile, search, prefixes = 1 } = settings;
  const client = CLIENTS[settings.client];
  const gpus = sum(shapes.map(({ workers, gpus: own }) => workers * own));
  // A warm-up is for what an engine does once, such as a kernel's first run or a handshake. The steady part drops the ramp.
  const givenWarmups = settings["warmups-per-concurrency"];
  const warmupsPerConcurrency = givenWarmups ?? 1;
  const mostWarmups =
    givenWarmups === undefined ? WARMUPS_PER_GPU * gpus : undefined;

  /** `end` gives what follows the load in a name, from that name's separator. */
  const pointOf = <Count extends number | string>(
    counts: Omit<Load, "stem"> &
      Pick<Point<Count>, "concurrency" | "rate" | "prompts" | "repeat">,
    end: (separator: string) => string,
  ): Point<Count> => {
    const { concurrency, rate, prompts, repeat } = counts;
    const marks = [rate && `rate${rate}`, concurrency && `c${concurrency}`];
    const named = (start: string, separator: string): string =>
      [start, ...marks].filter(Boolean).join(separator) + end(separator);
    const stem = `${named(resultStart(jobName, workload), "_")}_${gpusInName(shapes)}`;
    const load = { ...counts, stem };
    return {
      name: named(command.name, "-"),
      command,
      flags: [client.pointFlags(settings, load)],
      env: client.pointEnv?.(settings, load) ?? [],
      seconds,
      concurrency,
      rate,
      repeat,
      prompts,
      result: `${stem}.json`,
    };
  };

  /** Round 0 is the profile's. */
  const pointAt = (
    round: number,
    concurrency?: number,
    rate?: number,
  ): Point => {
    const repeat = repeats > 1 && round > 0 ? round : undefined;
    const isWholeTrace = round > 0 && wholeTrace !== undefined;
    const atOnce = concurrency ?? Math.ceil(rate ?? 1);
    const measured = rate
      ? promptsAtRate(settings, rate)
      : promptsAt(settings, atOnce);
    // A profile grows with each token, so it gets one wave of requests.
    const wanted = isWholeTrace ? 1 : round ? measured : atOnce;
    const promptsPerPrefix = Math.ceil(wanted / prefixes);
    const warmups = round ? warmupsPerConcurrency * atOnce : 0;
    const mark = round ? repeat && `r${repeat}` : "profile";
    return pointOf<number>(
      {
        concurrency,
        rate,
        repeat,
        isWholeTrace,
        prompts: promptsPerPrefix * prefixes,
        promptsPerPrefix,
        seed: seedOf(name, rate ? `${concurrency} ${rate}` : atOnce, round),
        warmups: Math.min(warmups, mostWarmups ?? Infinity),
      },
      (separator) => (mark ? separator + mark : ""),
    );
  };

  const { concurrency: listed, rates } = settings;
  const caps = rates && listed.length === 0 ? [undefined] : listed;
  const isOfRate = search?.over === "request-rate";
  return {
    ...workload,
    command,
    wholeTrace,
    // Sweep after sweep, so that drift over time shows as spread and not as a slope.
    points: Array.from({ length: search ? 0 : repeats }, (_, index) =>
      caps.flatMap((cap) =>
        (rates ?? [undefined]).map((rate) => pointAt(index + 1, cap, rate)),
      ),
    ).flat(),
    search: search && {
      ...searchBounds(search, settings, gpus),
      pool: poolOf(settings),
      leastPrompts: leastPrompts(settings),
      promptsPerConcurrency: settings["prompts-per-concurrency"],
      warmupsPerConcurrency,
      mostWarmups,
      point: pointOf<number | string>(
        {
          concurrency: isOfRate ? listed[0] : "<point.load>",
          rate: isOfRate ? "<point.load>" : undefined,
          repeat: undefined,
          isWholeTrace: false,
          prompts: "<point.prompts>",
          promptsPerPrefix: "<point.prompts-per-prefix>",
          seed: "<point.seed>",
          warmups: "<point.warmups>",
        },
        () => "<point.repeat>",
      ),
    },
    profile: profile === undefined ? undefined : pointAt(0, profile),
  };
}

/** The listed points, or the one that stands for a search's. */
export function pointsOf({
  points,
  search,
}: BenchmarkPlan): readonly Point<number | string>[] {
  return search ? [search.point] : points;
}

export function resultStart(
  jobName: string,
  { name, settings }: Workload<BenchmarkSettings>,
): string {
  return (settings["result-name"] ?? jobName) + (name ? `_${name}` : "");
}

/** The concurrency where that tells a point from all others, else an FNV-1a hash that fits 31 bits. */
function seedOf(
  name: string | undefined,
  load: number | string,
  round: number,
): number {
  if (name === undefined && round === 1 && typeof load === "number")
    return load;
  let hash = 0x81_1c_9d_c5;
  for (const byte of Buffer.from(`${name ?? ""} ${load} ${round}`)) {
    hash = Math.imul(hash ^ byte, 0x01_00_01_93);
  }
  return hash >>> 1;
}

function gpusInName(shapes: readonly EngineShape[]): string {
  const gpus = { prefill: 0, decode: 0 };
  for (const { role, workers, gpus: each } of shapes) {
    gpus[role === "prefill" ? "prefill" : "decode"] += workers * each;
  }
  return `gpus_${gpus.prefill + gpus.decode}_ctx_${gpus.prefill}_gen_${gpus.decode}`;
}
