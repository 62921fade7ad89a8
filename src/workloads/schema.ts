import * as z from "zod";
import { environment } from "../recipe/environment.js";
import * as field from "../recipe/fields.js";
import { flagKeys } from "../engines/flags/index.js";
import { nodePath } from "../services/fields.js";
import {
  CONCURRENCY,
  concurrencies,
  loadsOf,
  rates,
  sloSchema,
} from "./load-schema.js";

const dataset = z.strictObject({
  path: nodePath.describe("The file, as the job sees it."),
  format: field
    .oneOf(["jsonl", "sharegpt", "trace", "mooncake", "weka"])
    .default("jsonl")
    .describe(
      "Lines with a `prompt`; ShareGPT's conversations; a trace in seconds, with hashes of 16 tokens; one in milliseconds, with hashes of 512; or agents' conversations, as InferenceX replays them.",
    ),
});

export const benchmarkKeys = z.strictObject({
  isl: field.count
    .optional()
    .describe("The longest prompt, in tokens. Random prompts need it."),
  osl: field.count
    .optional()
    .describe("The longest answer, in tokens. Random prompts need it."),
  concurrency: concurrencies
    .optional()
    .describe(
      "The points of the sweep: a list, `256x512`, `256,512` or `search`. With `request-rate`, an optional cap.",
    ),
  repeats: field
    .integer({ min: 1, max: 100 })
    .default(1)
    .describe("How often each point runs. Reports give the median and spread."),
  "chat-template": field.boolean
    .optional()
    .describe("Wraps each prompt in the model's chat template."),
  dataset: dataset
    .optional()
    .describe("A file of prompts or a trace, in place of random prompts."),
  "request-rate": rates
    .optional()
    .describe(
      "Requests a second, at random intervals: a number, a list with a point for each, or `search`. Default: as fast as `concurrency` allows.",
    ),
  slo: sloSchema
    .optional()
    .describe("The latency target that each point is held to."),
  "shared-prefix": field.count
    .optional()
    .describe("How many of a prompt's `isl` tokens it shares with others."),
  prefixes: field.count
    .optional()
    .describe(
      "How many shared prefixes there are. With more than one, or with SGLang's client, `random-range-ratio` does not apply. Default: 1.",
    ),
  profile: field
    .integer(CONCURRENCY)
    .optional()
    .describe(
      "The concurrency of a point to run once more, unmeasured, under the engines' profiler.",
    ),
  "random-range-ratio": field
    .number({ min: 0, max: 1 })
    .optional()
    .describe(
      "Prompt lengths lie between this share of `isl` and `isl`. Default: 0.8, and 1 under `slo`.",
    ),
  "result-name": field
    .matching(field.NAME_RULE.pattern, field.NAME_RULE.form)
    .optional()
    .describe("Starts the name of each result file. Default: the job's name."),
  "prompts-per-concurrency": field.count
    .default(10)
    .describe(
      "Prompts of a point, for each unit of its concurrency. A trace is replayed whole unless this or `min-prompts` is set.",
    ),
  "min-prompts": field.count
    .default(16)
    .describe("The fewest prompts of a point."),
  duration: field.duration
    .optional()
    .describe(
      "How long a point sends requests, in place of a count of prompts. With `precision` or a search, the most.",
    ),
  precision: field
    .share({ min: 0.001, max: 0.5 })
    .optional()
    .describe(
      "A point ends once its steady throughput and TPOT are known this well, such as `2%`, and at the latest at its count of prompts.",
    ),
  "warmups-per-concurrency": field
    .integer({ min: 0 })
    .optional()
    .describe(
      "Unmeasured requests before a point, for each unit of its concurrency. Default: 1, and at most 16 for each GPU. The `inferencex` client always sends 2.",
    ),
  "min-completed": field
    .number({ min: 0, max: 1 })
    .default(0.95)
    .describe("The share of its requests that a point must complete to pass."),
  client: field
    .oneOf(["vllm", "sglang", "aiperf", "inferencex", "command"])
    .default("vllm")
    .describe(
      "`vllm bench serve`, SGLang's own (the default under SGLang), NVIDIA's aiperf, InferenceX's `benchmark_lib.sh`, or your own `command`.",
    ),
  command: z
    .union([z.array(field.anyText).min(1), field.text])
    .optional()
    .describe(
      "For the `command` client: a list of words, or one text for bash to run.",
    ),
  "inferencex-dir": nodePath
    .default("/workspace")
    .describe("For the `inferencex` client: its checkout, as the job sees it."),
  env: environment.optional().describe("Variables for the client alone."),
  args: flagKeys.args.describe(
    "More flags for the client, by name. `false` leaves a flag out.",
  ),
  "extra-args": flagKeys["extra-args"].describe(
    "More flags for the client, as on a command line.",
  ),
});

export const benchmarkSchema = benchmarkKeys.transform(
  ({ concurrency, "request-rate": rate, ...rest }) => ({
    ...rest,
    ...loadsOf(concurrency, rate),
    // In a capacity plan, 4,000 tokens must not mean 3,600.
    "random-range-ratio": rest["random-range-ratio"] ?? (rest.slo ? 1 : 0.8),
  }),
);

export const benchmarksSchema = field.mapOf(benchmarkSchema, {
  pattern: /^[A-Za-z0-9][\w.+-]{0,39}$/,
  form: "up to 40 letters, digits, `.`, `_`, `+` and `-`, starting with a letter or digit",
});

export const evalSchema = z.strictObject({
  tasks: field
    .oneOrMany(field.text)
    .refine((tasks) => tasks.length > 0, "must not be empty")
    .default(["gsm8k"])
    .describe("lm-eval's tasks."),
  concurrency: field
    .integer(CONCURRENCY)
    .optional()
    .describe("Requests at once. Default: the sweep's highest, else 64."),
  "min-score": field
    .number({ min: 0, max: 1 })
    .optional()
    .describe("Fails the job if a task scores less."),
  metric: field
    .matching(
      /^[^\s,]+(?:,[^\s,]+)?$/,
      "a name such as `exact_match,flexible-extract`",
    )
    .optional()
    .describe(
      "The score that `min-score` judges, such as `exact_match,flexible-extract`. Default: each task's first.",
    ),
  chat: field.boolean
    .default(true)
    .describe(
      "Asks through the chat endpoint. Log-likelihood tasks need `false`.",
    ),
  "extra-args": flagKeys["extra-args"].describe(
    "More flags for `lm_eval`, as on a command line.",
  ),
});

export type BenchmarkSettings = z.output<typeof benchmarkSchema>;
export type EvalSettings = z.output<typeof evalSchema>;

/** The keys of a job that say what it does. */
export interface WorkSettings {
  readonly benchmark?: BenchmarkSettings;
  readonly benchmarks?: Readonly<Record<string, BenchmarkSettings>>;
  readonly eval?: EvalSettings;
  readonly serve?: object;
  readonly timeouts: { readonly benchmark: number; readonly eval?: number };
}
