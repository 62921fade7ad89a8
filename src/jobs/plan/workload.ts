import { recipeCodes } from "../../recipe/codes.js";
import type { Flag } from "../../engines/vllm/flags/index.js";
import { jobCodes } from "../codes.js";
import type { Job } from "../load.js";
import { planBenchmark, type Target } from "./benchmark.js";
import { fixed } from "./environment.js";
import { contextLength, planEval } from "./eval.js";
import type { EngineShape, JobPlan } from "./types.js";
import { modelDir } from "./word.js";

type Workload = Pick<
  JobPlan,
  "benchmark" | "eval" | "serve" | "clientEnv" | "inferencexDir"
>;

/** What the coordinator does once the router answers. `flags` are those of the engines that answer. */
export function planWorkload(
  { recipe, settings }: Job,
  shapes: readonly EngineShape[],
  flags: readonly Flag[],
): Workload {
  const { model, ports, benchmark } = settings;
  const gpus = { prefill: 0, decode: 0 };
  for (const { role, workers, gpus: each } of shapes) {
    gpus[role === "prefill" ? "prefill" : "decode"] += workers * each;
  }
  const target: Target = {
    modelName: model.name,
    modelDir: modelDir(model.path ?? model.name),
    port: ports.envoy,
    url: `http://127.0.0.1:${ports.envoy}`,
    flags,
    gpus,
  };
  const evalPlan =
    settings.eval && planEval(settings.eval, settings, shapes, target);
  const isInferencex = benchmark?.client === "inferencex";
  const clientEnv = {
    BASE_URL: target.url,
    MODEL_NAME: model.name,
    ISL: benchmark?.isl,
    OSL: benchmark?.osl,
    RANDOM_RANGE_RATIO: benchmark?.["random-range-ratio"],
    ...(isInferencex && {
      EVAL_ONLY: "false",
      CONC: evalPlan?.concurrency,
      EVAL_CONCURRENT_REQUESTS: evalPlan?.concurrency,
      EVAL_MAX_MODEL_LEN: evalPlan && contextLength(target),
    }),
  };
  return {
    benchmark: benchmark && planBenchmark(recipe.name, benchmark, target),
    eval: evalPlan,
    serve: settings.serve !== undefined,
    clientEnv: Object.entries(clientEnv).flatMap(([name, value]) =>
      value === undefined ? [] : fixed(name, `${value}`),
    ),
    inferencexDir: isInferencex ? benchmark["inferencex-dir"] : undefined,
  };
}

export function checkWorkload({ recipe, settings }: Job): void {
  const measures = Boolean(settings.benchmark ?? settings.eval);
  if (settings.serve && measures) {
    recipe.report(
      recipeCodes["conflicting-keys"],
      ["serve"],
      "a job either serves until it is cancelled, or measures and ends",
      "remove `serve`, or set `benchmark` and `eval` to `null`",
    );
  } else if (!settings.serve && !measures) {
    if (!recipe.isSound(["benchmark"], ["eval"], ["serve"])) return;
    recipe.report(
      jobCodes["no-work"],
      ["serve"],
      "the job has nothing to do",
      "add a `benchmark` or an `eval`, or `serve: {}` to stay up until cancelled",
    );
  }
}
