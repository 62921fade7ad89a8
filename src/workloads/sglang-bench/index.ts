// SGLang's own client, since its image has no `vllm`.
import { versionRank } from "../../engines/version.js";
import { Releases, readFlags, specsIn } from "../../engines/flags/index.js";
import { recipeCodes } from "../../recipe/codes.js";
import { toJson } from "../../recipe/fields.js";
import { PYTHON_BASH, pythonModule } from "../../services/python.js";
import { modelDir, type FlagWords } from "../../services/word.js";
import { checkLoadFlags } from "../check/load-flags.js";
import { givenFlag } from "../client-flags.js";
import type { Client } from "../client.js";
import type { BenchmarkSettings } from "../schema.js";
import v0516 from "./0.5.16.json?raw";

const releases = new Releases("SGLang's client", [
  ["0.5.16", () => specsIn(v0516)],
]);

const OWNED_FLAGS = {
  "output-file": "set `result-name`",
  "warmup-requests": "set `warmups-per-concurrency`",
};

export const sglangBench: Client = {
  writesResult: true,
  takes: ["chat-template", "dataset", "request-rate"],
  bash: PYTHON_BASH,

  program(settings, target) {
    const { words, check } = pythonModule(moduleOf(target.engineVersion));
    const weights = target.tokenizer ?? modelDir(target.modelPath);
    return {
      words,
      checks: [check],
      defaults: [
        // Its name for plain OpenAI requests. The `sglang` ones ask for pages that only some routers have.
        ["--backend", settings["chat-template"] ? "vllm-chat" : "vllm"],
        ["--base-url", target.url],
        // It would look a name up on the hub.
        ["--model", weights],
        ["--served-model-name", target.modelName],
        ["--tokenizer", weights],
        ...promptFlags(settings),
        ["--request-rate", `${settings["request-rate"] ?? "inf"}`],
        ["--disable-tqdm"],
      ],
    };
  },

  pointFlags: (settings, { concurrency, prompts, seed, stem }) =>
    [
      ["--max-concurrency", `${concurrency}`],
      ["--num-prompts", `${prompts}`],
      [
        "--warmup-requests",
        `${concurrency * (settings["warmups-per-concurrency"] ?? 2)}`,
      ],
      givenFlag(settings, "seed") ? [] : ["--seed", `${seed}`],
      // Another seed only shuffles a file's prompts, so a salt keeps the points apart in the prefix cache.
      settings.dataset && !givenFlag(settings, "extra-request-body")
        ? ["--extra-request-body", JSON.stringify({ cache_salt: `${seed}` })]
        : [],
      ["--output-file", `${stem}.json`],
    ].flat(),

  check(recipe, settings, path) {
    checkLoadFlags(recipe, settings, path);
    if (settings.dataset && settings.dataset.format !== "sharegpt") {
      recipe.report(
        recipeCodes["conflicting-keys"],
        [...path, "dataset", "format"],
        `SGLang's client reads no data set of the format \`${settings.dataset.format}\``,
        "use `sharegpt`, or `client: vllm` in an image that has it",
      );
    }
    // Here, `false` removes a default flag of any kind.
    const given = Object.entries(settings.args ?? {}).filter(
      ([, value]) => toJson(value) !== false,
    );
    const flags = { ...settings, args: Object.fromEntries(given) };
    readFlags(recipe, path, flags, releases.for(undefined), OWNED_FLAGS);
  },
};

/** The old name is gone in 1.0. A build without a number gets it, since such builds are of any age. */
function moduleOf(version = "0.5.16"): string {
  const hasNewName =
    /\d\.\d/.test(version) && versionRank(version) >= versionRank("0.5.16");
  return hasNewName ? "sglang.benchmark.serving" : "sglang.bench_serving";
}

function promptFlags(settings: BenchmarkSettings): FlagWords[] {
  const { dataset, isl, osl } = settings;
  if (dataset) {
    return [
      ["--dataset-name", "sharegpt"],
      ["--dataset-path", dataset.path],
      ...(osl ? [["--sharegpt-output-len", `${osl}`]] : []),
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
