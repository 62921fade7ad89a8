// The functions of InferenceX's `benchmark_lib.sh`.
import { checkClosed } from "../../engines/flags/index.js";
import { RUN_DIR, scriptVariable } from "../../services/word.js";
import { checkLoadFlags } from "../check/load-flags.js";
import { loadFlags, tokenizerFlags } from "../client-flags.js";
import type { Client } from "../client.js";
import reader from "../vllm-bench/*?folder";
import lib from "./*?folder";

const IN_LIBRARY = { via: "inferencex", checks: [["inferencex_is_readable"]] };

export const inferencex: Client = {
  takes: ["chat-template"],
  lib: { ...reader, ...lib },

  program: (settings, endpoint) => ({
    ...IN_LIBRARY,
    words: ["run_benchmark_serving"],
    defaults: [
      [
        "--bench-serving-dir",
        [scriptVariable("INFERENCEX_DIR", settings["inferencex-dir"])],
      ],
      ["--backend", "openai"],
      ["--port", endpoint.port],
      ["--model", endpoint.modelName],
      ...tokenizerFlags(endpoint),
      ["--input-len", `${settings.isl}`],
      ["--output-len", `${settings.osl}`],
      ["--random-range-ratio", `${settings["random-range-ratio"]}`],
      ["--result-dir", RUN_DIR],
      ...(settings["chat-template"] ? [["--use-chat-template"]] : []),
    ],
  }),

  pointFlags: (_, load) =>
    [
      loadFlags(load),
      ["--num-prompts", `${load.prompts}`],
      ["--result-filename", load.stem],
    ].flat(),

  evaluator: ({ tasks }, _, endpoint) => ({
    ...IN_LIBRARY,
    words: ["run_eval"],
    defaults: [
      ["--framework", "lm-eval"],
      ["--port", endpoint.port],
      // The library's own default is its variant of gsm8k.
      ...(tasks.join() === "gsm8k" ? [] : [["--task", tasks.join()]]),
    ],
  }),

  env: (endpoint, evalConcurrency) => ({
    EVAL_ONLY: "false",
    CONC: evalConcurrency,
    EVAL_CONCURRENT_REQUESTS: evalConcurrency,
    EVAL_MAX_MODEL_LEN: evalConcurrency && endpoint.contextLength,
  }),

  exports: (settings) => [
    {
      name: "INFERENCEX_DIR",
      value: settings["inferencex-dir"],
      isDefault: true,
    },
  ],

  check(recipe, settings, path) {
    checkLoadFlags(recipe, settings, path);
    checkClosed(recipe, path, settings);
  },
};
