// SGLang's own client, since its image has no `vllm`.
import { versionRank } from "../../engines/version.js";
import { Releases, readFlags, specsIn } from "../../engines/flags/index.js";
import { PYTHON_LIB, pythonModule } from "../../services/python.js";
import { fixed } from "../../services/variable.js";
import { modelDir, type FlagWords } from "../../services/word.js";
import { flushesCache } from "../cache-salt.js";
import { checkLoadFlags, checkRivals } from "../check/load-flags.js";
import {
  asksChat,
  cacheFlags,
  flagsToCheck,
  loadFlags,
  rateFlags,
} from "../client-flags.js";
import { OPTIONAL_KEYS, type Client } from "../client.js";
import type { BenchmarkSettings } from "../schema.js";
import v0516 from "./0.5.16.json?raw";
import reader from "../vllm-bench/*?folder";
import lib from "./*?folder";

const releases = new Releases("SGLang's client", [
  ["0.5.16", () => specsIn(v0516)],
]);

const OWNED_FLAGS = {
  "output-file": "set `result-name`",
  "warmup-requests": "set `warmups-per-concurrency`",
};

// The client always trusts a model's code and has no flag for it. Transformers runs only code that it can copy here.
const NO_REMOTE_CODE = fixed(
  "HF_MODULES_CACHE",
  "/dev/null/trust-remote-code-is-off",
);

export const sglangBench: Client = {
  takes: OPTIONAL_KEYS,
  formats: ["sharegpt"],
  sharegptAnswers: { least: 4 },
  lib: { ...PYTHON_LIB, ...reader, ...lib },

  program(settings, endpoint) {
    const { words, check } = pythonModule(moduleOf(endpoint.engineVersion));
    const weights = endpoint.tokenizer ?? modelDir(endpoint.modelPath);
    return {
      words,
      checks: [check],
      env: endpoint.trustsRemoteCode ? [] : [NO_REMOTE_CODE],
      defaults: [
        // Its name for plain OpenAI requests. The `sglang` ones ask for pages that only some routers have.
        ["--backend", settings["chat-template"] ? "vllm-chat" : "vllm"],
        ["--base-url", endpoint.url],
        // It would look a name up on the hub.
        ["--model", weights],
        ["--served-model-name", endpoint.modelName],
        ["--tokenizer", weights],
        ...promptFlags(settings),
        ...rateFlags(settings),
        ...(flushesCache(endpoint, settings) ? [["--flush-cache"]] : []),
        // It prepares while the engines load, and the runner starts its load.
        ...(words.includes("sglang.bench_serving")
          ? []
          : [["--ready-check-timeout-sec", "0"]]),
        ["--disable-tqdm"],
      ],
    };
  },

  pointFlags: (settings, load) =>
    [
      loadFlags(load),
      ["--num-prompts", `${load.prompts}`],
      settings["shared-prefix"]
        ? ["--gsp-prompts-per-group", `${load.promptsPerPrefix}`]
        : [],
      ["--warmup-requests", `${load.warmups}`],
      cacheFlags(settings, load, "extra-request-body"),
      ["--output-file", `${load.stem}.json`],
    ].flat(),

  check(recipe, settings, path) {
    checkLoadFlags(recipe, settings, path);
    checkRivals(recipe, settings, path, {
      dataset: ["dataset-name", "dataset-path"],
      "request-rate": ["request-rate"],
      "shared-prefix": [
        "dataset-name",
        "gsp-num-groups",
        "gsp-system-prompt-len",
      ],
      "chat-template": asksChat(settings) ? [] : ["backend"],
    });
    readFlags(
      recipe,
      path,
      flagsToCheck(settings),
      releases.for(undefined),
      OWNED_FLAGS,
    );
  },
};

/** Each old name lasts for only a few releases. */
function moduleOf(version = "0.5.16"): string {
  const rank = versionRank(version);
  if (rank >= versionRank("1.0.1")) return "sglang.benchmark.server_traffic";
  if (rank >= versionRank("0.5.16")) return "sglang.benchmark.serving";
  return "sglang.bench_serving";
}

function promptFlags(settings: BenchmarkSettings): FlagWords[] {
  const { dataset, isl = 1, osl, prefixes = 1 } = settings;
  const shared = settings["shared-prefix"];
  if (dataset) {
    return [
      ["--dataset-name", "sharegpt"],
      ["--dataset-path", dataset.path],
      ...(osl ? [["--sharegpt-output-len", `${osl}`]] : []),
    ];
  }
  if (shared) {
    return [
      ["--dataset-name", "generated-shared-prefix"],
      ["--gsp-num-groups", `${prefixes}`],
      ["--gsp-system-prompt-len", `${shared}`],
      ["--gsp-question-len", `${isl - shared}`],
      ["--gsp-output-len", `${osl}`],
      // At exactly 1, it would save each point's prompts in the home folder.
      ["--gsp-range-ratio", "0.999999"],
    ];
  }
  return [
    // Its `random` would download a data set.
    ["--dataset-name", "random-ids"],
    ["--random-input-len", `${isl}`],
    ["--random-output-len", `${osl}`],
    ["--random-range-ratio", `${settings["random-range-ratio"]}`],
  ];
}
