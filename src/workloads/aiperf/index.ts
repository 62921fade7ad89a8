// NVIDIA's aiperf, which also replays conversations.
import { Releases, readFlags, specsIn } from "../../engines/flags/index.js";
import { recipeCodes } from "../../recipe/codes.js";
import { modelDir, type FlagWords } from "../../services/word.js";
import { isConversations, isTrace } from "../../services/workload.js";
import { checkRivals } from "../check/load-flags.js";
import { flagsToCheck } from "../client-flags.js";
import { OPTIONAL_KEYS, type Client, type Load } from "../client.js";
import { variesRate } from "../load-schema.js";
import type { BenchmarkSettings } from "../schema.js";
import v013 from "./0.13.0.json?raw";
import lib from "./*?folder";

const releases = new Releases("aiperf", [["0.13.0", () => specsIn(v013)]]);

const OWNED_FLAGS = Object.fromEntries(
  Object.entries({
    "remove it: the client gets the job's address and model": [
      "url",
      "model-names",
    ],
    "set `concurrency`": ["concurrency"],
    "set `request-rate`": ["request-rate"],
    "set `prompts-per-concurrency`": [
      "request-count",
      "num-dataset-entries",
      "conversation-num",
    ],
    "set `duration`": ["benchmark-duration"],
    "set `warmups-per-concurrency`": ["warmup-request-count"],
    "set `isl`": ["prompt-input-tokens-mean", "seq-dist"],
    "set `osl`": ["prompt-output-tokens-mean"],
    "set `random-range-ratio`": ["random-range-ratio", "random-corpus-style"],
    "set `dataset`": ["input-file", "custom-dataset-type", "public-dataset"],
    "set `repeats`": ["num-profile-runs"],
    "set `slo`, and `concurrency: search`": ["search-recipe", "search-space"],
    "remove it: each point has a stable seed of its own": ["random-seed"],
    "remove it: the job reads the client's files": [
      "output-artifact-dir",
      "profile-export-prefix",
      "export-level",
    ],
  }).flatMap(([hint, flags]) => flags.map((flag) => [flag, hint])),
);

export const aiperf: Client = {
  lib,
  takes: OPTIONAL_KEYS.filter((key) => key !== "precision"),
  formats: ["mooncake", "weka"],

  program: (settings, endpoint) => ({
    via: "aiperf_reads_folders",
    checks: [["aiperf_is_installed"]],
    words: ["aiperf", "profile"],
    defaults: [
      ["--url", endpoint.url],
      ["--model", endpoint.modelName],
      // Only the chat endpoint takes more than one turn.
      [
        "--endpoint-type",
        settings["chat-template"] || settings.dataset ? "chat" : "completions",
      ],
      ["--streaming"],
      ["--tokenizer", endpoint.tokenizer ?? modelDir(endpoint.modelPath)],
      ...(endpoint.trustsRemoteCode ? [["--tokenizer-trust-remote-code"]] : []),
      ["--use-server-token-count"],
      ...promptFlags(settings),
      // It would poll ports of this node and the engines' metrics, during the load.
      ["--no-gpu-telemetry"],
      ["--no-server-metrics"],
      ["--ui-type", "none"],
    ],
  }),

  pointFlags(settings, load) {
    const { concurrency, rate = settings["request-rate"], seed, stem } = load;
    return [
      rate === undefined ? [] : ["--request-rate", `${rate}`],
      concurrency === undefined ? [] : ["--concurrency", `${concurrency}`],
      lengthFlags(settings, load),
      ["--random-seed", `${seed}`],
      // Here, so that the recipe's own `extra-inputs` add to these.
      ["--extra-inputs", "ignore_eos:true", "temperature:0"],
      ["--artifact-dir", `aiperf/${stem}`],
    ].flat();
  },

  check(recipe, settings, path) {
    checkRivals(recipe, settings, path, { "chat-template": ["endpoint-type"] });
    const refuse = (key: string, message: string, hint: string): void => {
      if (recipe.has([...path, key]))
        recipe.report(
          recipeCodes["conflicting-keys"],
          [...path, key],
          message,
          hint,
          { key: true },
        );
    };
    if (isTrace(settings)) {
      for (const key of [
        "min-prompts",
        "prompts-per-concurrency",
        "duration",
        "profile",
      ])
        refuse(
          key,
          `aiperf replays a trace whole, so it cannot follow \`${key}\``,
          "remove it, or use `client: vllm`",
        );
    } else if (!isConversations(settings) && !variesRate(settings)) {
      refuse(
        "duration",
        "aiperf would send its prompts again once they ran out, and read them from the prefix cache",
        "set `prompts-per-concurrency` in its place, or list rates in `request-rate`",
      );
    }
    readFlags(
      recipe,
      path,
      flagsToCheck(settings),
      releases.for(undefined),
      OWNED_FLAGS,
    );
  },
};

function promptFlags(settings: BenchmarkSettings): FlagWords[] {
  const { dataset, isl = 1, osl = 1, prefixes = 1 } = settings;
  const shared = settings["shared-prefix"] ?? 0;
  if (dataset) {
    return [
      ["--input-file", dataset.path],
      ["--custom-dataset-type", `${dataset.format}_trace`],
      ...(isTrace(settings)
        ? [["--fixed-schedule"]]
        : // A mark at the start of each conversation keeps one that is played again out of the prefix cache.
          [["--no-fixed-schedule"], ["--cache-bust", "first_turn_prefix"]]),
    ];
  }
  return [
    ["--prompt-corpus", "random"],
    // Its name for lengths from ratio × length to length.
    ["--random-corpus-style", "sglang"],
    ["--random-range-ratio", `${settings["random-range-ratio"]}`],
    ["--isl", `${isl - shared}`],
    ["--osl", `${osl}`],
    ...(shared > 0
      ? [
          ["--prompt-prefix-length", `${shared}`],
          ["--prompt-prefix-pool-size", `${prefixes}`],
        ]
      : []),
    ["--dataset-sampling-strategy", "sequential"],
  ];
}

function lengthFlags(
  settings: BenchmarkSettings,
  { prompts, warmups }: Load,
): string[] {
  // It replays a trace whole, and a warm-up would put the first lines in the cache.
  if (isTrace(settings)) return [];
  const hasWarmup = warmups !== 0 && settings["warmups-per-concurrency"] !== 0;
  const warmup = hasWarmup ? ["--warmup-request-count", `${warmups}`] : [];
  if (isConversations(settings)) {
    return settings.duration
      ? [
          ...warmup,
          "--benchmark-duration",
          `${settings.duration}`,
          "--benchmark-grace-period",
          "inf",
        ]
      : [...warmup, "--conversation-num", `${prompts}`];
  }
  const entries =
    typeof prompts === "number"
      ? prompts + Number(warmups)
      : "<point.prompts-and-warmups>";
  return [
    ...warmup,
    "--request-count",
    `${prompts}`,
    "--num-dataset-entries",
    `${entries}`,
  ];
}
