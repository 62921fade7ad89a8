import type { Deployment, EngineShape } from "../../engines/engine.js";
import type { FlagSettings } from "../../engines/vllm/flags/index.js";
import type { Command, Step } from "../../services/service.js";
import {
  fixed,
  layered,
  variablesOf,
  type Variable,
} from "../../services/variable.js";
import { withUserFlags } from "../client-flags.js";
import type { Program, Target } from "../client.js";
import { CLIENTS } from "../index.js";
import { lmEval } from "../lm-eval/index.js";
import type { WorkSettings } from "../schema.js";
import { planBenchmark, type BenchmarkPlan } from "./benchmark.js";
import { evalConcurrency, evalMetadata } from "./eval.js";

export interface EvalStep extends Step {
  readonly tasks: readonly string[];
  readonly concurrency: number;
  readonly metadata: object;
}

/** What the coordinator does once a request has been answered: the points, then the evaluation. */
export interface WorkPlan {
  readonly benchmark: BenchmarkPlan | undefined;
  readonly eval: EvalStep | undefined;
  readonly serve: boolean;
  /** Variables of the scripts, which every program sees. */
  readonly exports: readonly Variable[];
  /** The functions that its commands call on a node. */
  readonly bash: string;
}

export function stepsOf(work: WorkPlan): Step[] {
  return [...(work.benchmark?.points ?? []), ...(work.eval ? [work.eval] : [])];
}

/** The most requests that the job's own clients keep in flight. */
export function peakConcurrency(settings: WorkSettings): number {
  return Math.max(
    evalConcurrency(settings) ?? 1,
    ...(settings.benchmark?.concurrency ?? []),
  );
}

export function planWork(
  { recipe, settings }: Deployment<WorkSettings>,
  shapes: readonly EngineShape[],
  target: Target,
): WorkPlan {
  const { benchmark, eval: evaluation, timeouts } = settings;
  const client = benchmark && CLIENTS[benchmark.client];
  const concurrency = evalConcurrency(settings);
  const told = Object.entries({
    BASE_URL: target.url,
    MODEL_NAME: target.modelName,
    ISL: benchmark?.isl,
    OSL: benchmark?.osl,
    RANDOM_RANGE_RATIO: benchmark?.["random-range-ratio"],
    ...client?.env?.(target, concurrency),
  }).flatMap(([name, value]) =>
    value === undefined ? [] : fixed(name, `${value}`),
  );
  const env = layered(told, variablesOf(settings.env));
  const commandOf = (
    name: string,
    { words, defaults, ...rest }: Program,
    own: FlagSettings,
  ): Command => ({
    name,
    argv: [words, ...withUserFlags(defaults, own)],
    env,
    ...rest,
  });
  const evaluator = client?.evaluator ?? lmEval;
  return {
    benchmark:
      client &&
      planBenchmark(recipe.name, benchmark, shapes, {
        command: commandOf(
          "benchmark",
          client.program(benchmark, target),
          benchmark,
        ),
        seconds: timeouts.benchmark,
      }),
    eval:
      evaluation && concurrency
        ? {
            name: "eval",
            command: commandOf(
              "eval",
              evaluator(evaluation, concurrency, target),
              evaluation,
            ),
            flags: [],
            seconds: timeouts.eval ?? timeouts.benchmark,
            tasks: evaluation.tasks,
            concurrency,
            metadata: evalMetadata(settings, target.modelName, shapes),
          }
        : undefined,
    serve: settings.serve !== undefined,
    exports: (benchmark && client?.exports?.(benchmark)) ?? [],
    bash: client?.bash ?? "",
  };
}
