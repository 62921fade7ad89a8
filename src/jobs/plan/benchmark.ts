import { recipeCodes } from "../../recipe/codes.js";
import { flagOf, type Flag } from "../../engines/vllm/flags/index.js";
import { jobCodes } from "../codes.js";
import type { Job } from "../load.js";
import type { BenchmarkSettings } from "../schema/workload.js";
import { flagName, withUserFlags } from "./client-flags.js";
import type { BenchmarkPlan, PointPlan } from "./types.js";
import { scriptVariable, wordText, type FlagWords, type Word } from "./word.js";

/** The deployment as its clients see it. */
export interface Target {
  readonly modelName: string;
  readonly modelDir: Word;
  readonly port: number;
  readonly url: string;
  /** The flags of the engines that answer. */
  readonly flags: readonly Flag[];
  readonly gpus: { readonly prefill: number; readonly decode: number };
}

const RUN_DIR: Word = [scriptVariable("RUN_DIR", "<run>")];

const OWNED_FLAGS: Record<string, string> = {
  "max-concurrency": "concurrency",
  "num-prompts": "prompts-per-concurrency",
  "num-warmups": "warmups-per-concurrency",
  "result-filename": "result-name",
  "result-dir": "result-name",
  "random-input-len": "isl",
  "input-len": "isl",
  "random-output-len": "osl",
  "output-len": "osl",
  "random-range-ratio": "random-range-ratio",
};

export function planBenchmark(
  jobName: string,
  settings: BenchmarkSettings,
  target: Target,
): BenchmarkPlan {
  const { client, isl, osl } = settings;
  const [program, defaults] = CLIENTS[client](settings, target);
  const { prefill, decode } = target.gpus;
  const gpus = `gpus_${prefill + decode}_ctx_${prefill}_gen_${decode}`;
  const name = settings["result-name"] ?? jobName;
  return {
    client,
    isl,
    osl,
    randomRangeRatio: settings["random-range-ratio"],
    command: [program, ...withUserFlags(defaults, settings)],
    points: settings.concurrency.map((concurrency) =>
      planPoint(settings, concurrency, `${name}_c${concurrency}_${gpus}`),
    ),
  };
}

export function checkBenchmark({ recipe, settings: { benchmark } }: Job): void {
  if (
    !benchmark ||
    !recipe.isSound(["benchmark", "client"], ["benchmark", "command"])
  )
    return;
  if ((benchmark.client === "command") !== (benchmark.command !== undefined)) {
    recipe.report(
      recipeCodes["conflicting-keys"],
      ["benchmark", benchmark.command ? "command" : "client"],
      "`benchmark.command` and `client: command` go together",
      benchmark.command ? "add `client: command`" : "add `command`",
    );
  }
  if (benchmark.client === "command") return;
  if (givenFlag(benchmark, "seed") && benchmark.concurrency.length > 1) {
    const inArgs = recipe.has(["benchmark", "args", "seed"]);
    recipe.report(
      jobCodes["repeated-prompts"],
      inArgs ? ["benchmark", "args", "seed"] : ["benchmark", "extra-args"],
      "with one seed for all points, later points can read their prompts from the prefix cache, and look faster than they are",
      "remove `seed`: each point then has a stable one of its own. With prefix caching off, allow this warning",
      { key: inArgs, word: "--seed" },
    );
  }
  for (const name of withUserFlags([], benchmark).map(flagName)) {
    if (!Object.hasOwn(OWNED_FLAGS, name)) continue;
    const inArgs = recipe.has(["benchmark", "args", name]);
    recipe.report(
      jobCodes["owned-setting"],
      inArgs ? ["benchmark", "args", name] : ["benchmark", "extra-args"],
      `the plan sets the client's \`--${name}\``,
      `set \`benchmark.${OWNED_FLAGS[name]}\``,
      { key: inArgs, word: `--${name}` },
    );
  }
}

type Client = (
  settings: BenchmarkSettings,
  target: Target,
) => [program: FlagWords, defaults: FlagWords[]];

const CLIENTS: Record<BenchmarkSettings["client"], Client> = {
  vllm: (settings, target) => [
    ["vllm", "bench", "serve"],
    [
      ["--backend", asksChat(settings) ? "openai-chat" : "openai"],
      ["--base-url", target.url],
      ["--endpoint", `/v1/${asksChat(settings) ? "chat/" : ""}completions`],
      ["--model", target.modelName],
      ...tokenizerFlags(target),
      ["--dataset-name", "random"],
      ...centredLengths(settings),
      ["--request-rate", "inf"],
      ["--ignore-eos"],
      ["--temperature", "0"],
      ["--percentile-metrics", "ttft,tpot,itl,e2el"],
      ["--metric-percentiles", "90,99,99.9"],
      ["--disable-tqdm"],
      ["--save-result"],
      ["--result-dir", RUN_DIR],
    ],
  ],
  inferencex: (settings, target) => [
    ["run_benchmark_serving"],
    [
      [
        "--bench-serving-dir",
        [scriptVariable("INFERENCEX_DIR", settings["inferencex-dir"])],
      ],
      ["--backend", "openai"],
      ["--port", `${target.port}`],
      ["--model", target.modelName],
      ...tokenizerFlags(target),
      ["--input-len", `${settings.isl}`],
      ["--output-len", `${settings.osl}`],
      ["--random-range-ratio", `${settings["random-range-ratio"]}`],
      ["--result-dir", RUN_DIR],
    ],
  ],
  command: ({ command = [] }) => [
    typeof command === "string"
      ? ["bash", "-c", command, "benchmark"]
      : command,
    [],
  ],
};

/** The words that the recipe gives to one of the client's flags. */
function givenFlag(
  settings: BenchmarkSettings,
  name: string,
): string | undefined {
  const flag = withUserFlags([], settings).find((f) => flagName(f) === name);
  return flag?.map(wordText).join(" ");
}

// The back end shapes the request and the endpoint reads it, so either one decides the other.
function asksChat(settings: BenchmarkSettings): boolean {
  const given =
    givenFlag(settings, "backend") ?? givenFlag(settings, "endpoint");
  return /openai-chat$|chat\/completions$/.test(given ?? "");
}

// The client must count tokens as the engine does.
function tokenizerFlags({ flags, modelDir }: Target): FlagWords[] {
  const tokenizer = flagOf(flags, "tokenizer")?.value;
  const mode = flagOf(flags, "tokenizer-mode")?.value;
  const isTrusted = flagOf(flags, "trust-remote-code")?.value !== false;
  return [
    ["--tokenizer", typeof tokenizer === "string" ? tokenizer : modelDir],
    ...(typeof mode === "string" ? [["--tokenizer-mode", mode]] : []),
    ...(isTrusted ? [["--trust-remote-code"]] : []),
  ];
}

/** vLLM's client draws from mean × (1 ± spread), so aim it at the middle of [ratio × length, length]. */
function centredLengths(settings: BenchmarkSettings): FlagWords[] {
  const { isl, osl } = settings;
  const shortest = Math.max(1, Math.ceil(settings["random-range-ratio"] * isl));
  const input = Math.round((shortest + isl) / 2);
  // Just under the exact share, since the client rounds its bounds outwards.
  const spread =
    Math.max(0, Math.ceil(((isl - input) / input) * 1e6) - 1) / 1e6;
  const output = Math.floor(osl / (1 + spread));
  return [
    ["--random-input-len", `${input}`],
    ["--random-output-len", `${Math.max(1, output)}`],
    [
      "--random-range-ratio",
      output > 0 ? `${spread}` : JSON.stringify({ input: spread, output: 0 }),
    ],
  ];
}

function planPoint(
  settings: BenchmarkSettings,
  concurrency: number,
  name: string,
): PointPlan {
  const prompts = Math.max(
    settings["min-prompts"],
    concurrency * settings["prompts-per-concurrency"],
  );
  const warmups = concurrency * (settings["warmups-per-concurrency"] ?? 2);
  const load = [
    "--max-concurrency",
    `${concurrency}`,
    "--num-prompts",
    `${prompts}`,
  ];
  const flags = {
    vllm: [
      ...load,
      "--num-warmups",
      `${warmups}`,
      // With one seed, a point would find the prompts of those before it in the prefix cache.
      ...(givenFlag(settings, "seed") ? [] : ["--seed", `${concurrency}`]),
      "--result-filename",
      `${name}.json`,
    ],
    inferencex: [...load, "--result-filename", name],
    command: [],
  };
  return {
    concurrency,
    prompts,
    // The small step keeps 0.95 × 20 from rounding up to 20.
    minCompleted: Math.max(
      0,
      Math.ceil(prompts * settings["min-completed"] - 1e-9),
    ),
    result: `${name}.json`,
    flags: flags[settings.client],
  };
}
