import { flagOf, readTokenCount } from "../../engines/vllm/flags/index.js";
import type { JobSettings } from "../schema/job.js";
import type { EvalSettings } from "../schema/workload.js";
import type { Target } from "./benchmark.js";
import { withUserFlags } from "./client-flags.js";
import type { EngineShape, EvalPlan } from "./types.js";
import type { FlagWords, Word } from "./word.js";

const DEFAULT_CONCURRENCY = 64;
const DEFAULT_CONTEXT = 8192;

export function planEval(
  settings: EvalSettings,
  { benchmark }: JobSettings,
  shapes: readonly EngineShape[],
  target: Target,
): EvalPlan {
  const concurrency =
    settings.concurrency ??
    Math.max(...(benchmark?.concurrency ?? [DEFAULT_CONCURRENCY]));
  const [program, defaults] =
    benchmark?.client === "inferencex"
      ? ["run_eval", inferencexFlags(settings, target)]
      : ["lm_eval", lmEvalFlags(settings, concurrency, target)];
  return {
    tasks: settings.tasks,
    concurrency,
    command: [[program], ...withUserFlags(defaults, settings)],
    // Under InferenceX's names, for its tools to read.
    metadata: {
      conc: concurrency,
      model: target.modelName,
      is_multinode: true,
      ...(benchmark && { isl: `${benchmark.isl}`, osl: `${benchmark.osl}` }),
      ...Object.fromEntries(shapes.flatMap(shapeMetadata)),
    },
  };
}

export function contextLength({ flags }: Target): number | undefined {
  return readTokenCount(flagOf(flags, "max-model-len"));
}

function shapeMetadata(shape: EngineShape): [string, number][] {
  const prefix = shape.role === "aggregated" ? "" : `${shape.role}_`;
  return [
    [`${prefix}tp`, shape.tp],
    [`${prefix}pp`, shape.pp],
    [`${prefix}ep`, shape.expertParallel ? shape.tp * shape.dp : 1],
    [`${prefix}num_workers`, shape.workers],
  ];
}

function inferencexFlags({ tasks }: EvalSettings, target: Target): FlagWords[] {
  const task = tasks.join(",");
  return [
    ["--framework", "lm-eval"],
    ["--port", `${target.port}`],
    // The library's own default is its variant of gsm8k.
    ...(task === "gsm8k" ? [] : [["--task", task]]),
  ];
}

function lmEvalFlags(
  { tasks, chat }: EvalSettings,
  concurrency: number,
  target: Target,
): FlagWords[] {
  const context = contextLength(target) ?? DEFAULT_CONTEXT;
  // Few-shot prompts need room too.
  const answer = Math.min(
    16_384,
    Math.max(context - 4096, Math.floor(context / 2)),
  );
  const modelArgs = [
    `model=${target.modelName}`,
    `base_url=${target.url}/v1/${chat ? "chat/" : ""}completions`,
    `num_concurrent=${concurrency}`,
    `max_length=${context}`,
    "tokenized_requests=False",
    "max_retries=5",
    "timeout=1800",
  ].join(",");
  const withTokenizer: Word = [
    `${modelArgs},tokenizer=`,
    target.modelDir,
  ].flat();
  return [
    ["--model", chat ? "local-chat-completions" : "local-completions"],
    ...(chat ? [["--apply_chat_template"]] : []),
    ["--tasks", tasks.join(",")],
    ["--model_args", chat ? modelArgs : withTokenizer],
    ["--gen_kwargs", `max_tokens=${answer},temperature=0,top_p=1`],
    ["--log_samples"],
    ["--output_path", "eval"],
  ];
}
