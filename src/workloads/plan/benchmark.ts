import type { EngineShape } from "../../engines/engine.js";
import type { Command, Step } from "../../services/service.js";
import { CLIENTS } from "../index.js";
import type { BenchmarkSettings } from "../schema.js";

export interface Point extends Step {
  readonly concurrency: number;
  readonly prompts: number;
  readonly minCompleted: number;
  /** The result's file name. */
  readonly result: string;
}

export interface BenchmarkPlan {
  readonly client: string;
  readonly isl: number;
  readonly osl: number;
  readonly randomRangeRatio: number;
  readonly command: Command;
  /** Whether a point fails if it leaves no result. */
  readonly needsResult: boolean;
  readonly points: readonly Point[];
}

export function planBenchmark(
  jobName: string,
  settings: BenchmarkSettings,
  shapes: readonly EngineShape[],
  { command, seconds }: Pick<Step, "command" | "seconds">,
): BenchmarkPlan {
  const client = CLIENTS[settings.client];
  const gpus = gpusInName(shapes);
  const points = settings.concurrency.map((concurrency): Point => {
    const prompts = Math.max(
      settings["min-prompts"],
      concurrency * settings["prompts-per-concurrency"],
    );
    const stem = `${settings["result-name"] ?? jobName}_c${concurrency}_${gpus}`;
    return {
      name: `benchmark-c${concurrency}`,
      command,
      flags: [client.pointFlags(settings, { concurrency, prompts, stem })],
      seconds,
      concurrency,
      prompts,
      // The small step keeps 0.95 × 20 from rounding up to 20.
      minCompleted: Math.max(
        0,
        Math.ceil(prompts * settings["min-completed"] - 1e-9),
      ),
      result: `${stem}.json`,
    };
  });
  return {
    client: settings.client,
    isl: settings.isl,
    osl: settings.osl,
    randomRangeRatio: settings["random-range-ratio"],
    command,
    needsResult: client.writesResult,
    points,
  };
}

function gpusInName(shapes: readonly EngineShape[]): string {
  const gpus = { prefill: 0, decode: 0 };
  for (const { role, workers, gpus: each } of shapes) {
    gpus[role === "prefill" ? "prefill" : "decode"] += workers * each;
  }
  return `gpus_${gpus.prefill + gpus.decode}_ctx_${gpus.prefill}_gen_${gpus.decode}`;
}
