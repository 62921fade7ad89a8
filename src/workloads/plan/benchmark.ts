import type { EngineShape } from "../../engines/engine.js";
import { sum } from "../../formats/stored/lists.js";
import type { Command, Step } from "../../services/service.js";
import type { Variable } from "../../services/variable.js";
import type { Workload } from "../../services/workload.js";
import { CLIENTS } from "../index.js";
import type { BenchmarkSettings } from "../schema.js";

const WARMUPS_PER_GPU = 16;

export interface Point extends Step {
  readonly concurrency: number;
  /** Counts from 1. Undefined where each point runs once. */
  readonly repeat: number | undefined;
  readonly prompts: number;
  readonly minCompleted: number;
  readonly env: readonly Variable[];
  /** The result's file name. */
  readonly result: string;
}

export interface BenchmarkPlan extends Workload<BenchmarkSettings> {
  readonly command: Command;
  /** The trace whose every line each point replays. The node counts them, so a point's `prompts` is only the least. */
  readonly wholeTrace: string | undefined;
  readonly points: readonly Point[];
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
  const { repeats, profile } = settings;
  const client = CLIENTS[settings.client];
  const start = resultStart(jobName, workload);
  const gpus = gpusInName(shapes);
  /** Round 0 is the profile's. */
  const pointAt = (concurrency: number, round: number): Point => {
    const repeat = repeats > 1 && round > 0 ? round : undefined;
    const marks = [
      `c${concurrency}`,
      repeat && `r${repeat}`,
      !round && "profile",
    ].filter(Boolean);
    const isWholeTrace = round > 0 && wholeTrace !== undefined;
    const measured = isWholeTrace ? 1 : promptsAt(settings, concurrency);
    const load = {
      concurrency,
      isWholeTrace,
      // A profile grows with each token, so it gets one wave of requests.
      prompts: inWholePrefixes(settings, round ? measured : concurrency),
      stem: [start, ...marks, gpus].join("_"),
      seed: seedOf(name, concurrency, round),
      warmups: round ? warmupsAt(settings, concurrency, shapes) : 0,
    };
    return {
      name: [command.name, ...marks].join("-"),
      command,
      flags: [client.pointFlags(settings, load)],
      env: client.pointEnv?.(settings, load) ?? [],
      seconds,
      concurrency,
      repeat,
      prompts: load.prompts,
      // The small step keeps 0.95 × 20 from rounding up to 20.
      minCompleted: Math.max(
        0,
        Math.ceil(load.prompts * settings["min-completed"] - 1e-9),
      ),
      result: `${load.stem}.json`,
    };
  };
  return {
    ...workload,
    command,
    wholeTrace,
    // Sweep after sweep, so that drift over time shows as spread and not as a slope.
    points: Array.from({ length: repeats }, (_, index) =>
      settings.concurrency.map((concurrency) =>
        pointAt(concurrency, index + 1),
      ),
    ).flat(),
    profile: profile === undefined ? undefined : pointAt(profile, 0),
  };
}

export function resultStart(
  jobName: string,
  { name, settings }: Workload<BenchmarkSettings>,
): string {
  return (settings["result-name"] ?? jobName) + (name ? `_${name}` : "");
}

export function promptsAt(
  settings: BenchmarkSettings,
  concurrency: number,
): number {
  return Math.max(
    settings["min-prompts"],
    concurrency * settings["prompts-per-concurrency"],
  );
}

/** A warm-up is for what an engine does once, such as a kernel's first run or a handshake. The steady part drops the ramp. */
function warmupsAt(
  { "warmups-per-concurrency": each }: BenchmarkSettings,
  concurrency: number,
  shapes: readonly EngineShape[],
): number {
  if (each !== undefined) return each * concurrency;
  const gpus = sum(shapes.map(({ workers, gpus: own }) => workers * own));
  return Math.min(concurrency, WARMUPS_PER_GPU * gpus);
}

/** Each prefix gets as many prompts as the others. */
function inWholePrefixes(
  { prefixes = 1 }: BenchmarkSettings,
  prompts: number,
): number {
  return Math.ceil(prompts / prefixes) * prefixes;
}

/** The concurrency where that tells a point from all others, else an FNV-1a hash that fits 31 bits. */
function seedOf(
  name: string | undefined,
  concurrency: number,
  round: number,
): number {
  if (name === undefined && round === 1) return concurrency;
  let hash = 0x81_1c_9d_c5;
  for (const byte of Buffer.from(`${name ?? ""} ${concurrency} ${round}`)) {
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
