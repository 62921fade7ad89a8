import type { Deployment, EngineShape } from "../../engines/engine.js";
import type { FlagSettings } from "../../engines/flags/index.js";
import type { Command, Library, Step } from "../../services/service.js";
import {
  fixed,
  layered,
  variablesOf,
  type EnvironmentSettings,
  type Variable,
} from "../../services/variable.js";
import { workloadsOf } from "../../services/workload.js";
import { withUserFlags } from "../client-flags.js";
import type { Program, Endpoint } from "../client.js";
import { CLIENTS } from "../index.js";
import datasets from "../*?folder";
import scores from "../lm-eval/*?folder";
import { lmEval } from "../lm-eval/index.js";
import type { BenchmarkSettings, WorkSettings } from "../schema.js";
import { planBenchmark, pointsOf, type BenchmarkPlan } from "./benchmark.js";
import { datasetChecks, wholeTraceOf } from "./dataset.js";
import { evalConcurrency, evalMetadata } from "./eval.js";

/** What fits the usual limit of 1,024 open files. */
const UNBOUNDED_PEAK = 384;

export interface EvalStep extends Step {
  readonly tasks: readonly string[];
  readonly concurrency: number;
  readonly metadata: object;
  readonly minScore: number | undefined;
  readonly metric: string | undefined;
}

/** What the coordinator does once a request has been answered: the points, the evaluation, then any profiles. */
export interface WorkPlan {
  readonly benchmarks: readonly BenchmarkPlan[];
  readonly eval: EvalStep | undefined;
  readonly serve: boolean;
  /** Variables of the scripts, which every program sees. */
  readonly exports: readonly Variable[];
  readonly lib: Library;
}

export function stepsOf(work: WorkPlan): Step[] {
  return [
    ...work.benchmarks.flatMap(pointsOf),
    ...(work.eval ? [work.eval] : []),
  ];
}

/** The most requests that the job's own clients keep in flight. */
export function peakConcurrency(settings: WorkSettings): number {
  const { benchmark, benchmarks = {} } = settings;
  const peaks = [benchmark, ...Object.values(benchmarks)].flatMap((own) =>
    own ? peakOf(own) : [],
  );
  return Math.max(evalConcurrency(settings) ?? 1, ...peaks);
}

/** Without a bound in the recipe, the runner keeps a load within the node's limit on open files. */
function peakOf({ concurrency, search }: BenchmarkSettings): number {
  if (concurrency.length > 0) return Math.max(...concurrency);
  return (search?.over === "concurrency" && search.max) || UNBOUNDED_PEAK;
}

export function planWork(
  { recipe, settings }: Deployment<WorkSettings>,
  shapes: readonly EngineShape[],
  endpoint: Endpoint,
): WorkPlan {
  const { eval: evaluation, timeouts } = settings;
  const workloads = workloadsOf(recipe, settings);
  const concurrency = evalConcurrency(settings);
  const commandOf = (
    name: string,
    { words, defaults, env = [], ...rest }: Program,
    own: FlagSettings & { env?: EnvironmentSettings },
    benchmark: BenchmarkSettings | undefined,
  ): Command => ({
    name,
    argv: [words, ...withUserFlags(defaults, own)],
    env: layered(
      toldVariables(endpoint, concurrency, benchmark),
      env,
      variablesOf(settings.env),
      variablesOf(own.env),
    ),
    ...rest,
  });
  const clients = workloads.map(({ settings: own }) => CLIENTS[own.client]);
  const first = workloads[0]?.settings;
  const evaluator = clients[0]?.evaluator ?? lmEval;
  return {
    benchmarks: workloads.map((workload) => {
      const { name, settings: own } = workload;
      const program = CLIENTS[own.client].program(own, endpoint);
      const wholeTrace = wholeTraceOf(recipe, workload);
      const checks = [
        ...(program.checks ?? []),
        ...datasetChecks(own, timeouts.benchmark, wholeTrace !== undefined),
      ];
      return planBenchmark(
        recipe.name,
        workload,
        shapes,
        {
          command: commandOf(
            name ? `benchmark-${name}` : "benchmark",
            { ...program, checks },
            own,
            own,
          ),
          seconds: timeouts.benchmark,
        },
        wholeTrace,
      );
    }),
    eval:
      evaluation && concurrency
        ? {
            name: "eval",
            command: commandOf(
              "eval",
              evaluator(evaluation, concurrency, endpoint),
              evaluation,
              first,
            ),
            flags: [],
            seconds: timeouts.eval ?? timeouts.benchmark,
            tasks: evaluation.tasks,
            minScore: evaluation["min-score"],
            metric: evaluation.metric,
            concurrency,
            metadata: evalMetadata(settings, endpoint.modelName, shapes),
          }
        : undefined,
    serve: settings.serve !== undefined,
    exports: layered(
      ...workloads.map(
        ({ settings: own }) => CLIENTS[own.client].exports?.(own) ?? [],
      ),
    ),
    lib: Object.assign(
      {},
      ...clients.map(({ lib }) => lib),
      workloads.some(({ settings: own }) => own.dataset) && datasets,
      evaluation && scores,
    ) as Library,
  };
}

/** What every step learns from its environment. */
function toldVariables(
  endpoint: Endpoint,
  concurrency: number | undefined,
  benchmark: BenchmarkSettings | undefined,
): Variable[] {
  return Object.entries({
    BASE_URL: endpoint.url,
    MODEL_NAME: endpoint.modelName,
    ISL: benchmark?.isl,
    OSL: benchmark?.osl,
    RANDOM_RANGE_RATIO: benchmark?.["random-range-ratio"],
    CHAT_TEMPLATE: benchmark?.["chat-template"] ? "true" : undefined,
    DATASET_PATH: benchmark?.dataset?.path,
    DATASET_FORMAT: benchmark?.dataset?.format,
    REQUEST_RATE: benchmark?.["request-rate"],
    DURATION: benchmark?.duration,
    SHARED_PREFIX: benchmark?.["shared-prefix"],
    PREFIXES: benchmark?.prefixes,
    ...(benchmark && CLIENTS[benchmark.client].env?.(endpoint, concurrency)),
  }).flatMap(([name, value]) =>
    value === undefined
      ? []
      : fixed(name, typeof value === "object" ? value : `${value}`),
  );
}
