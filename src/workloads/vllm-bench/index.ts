// `vllm bench serve`.
import { readFlags } from "../../engines/flags/index.js";
import { benchCatalogue } from "../../engines/vllm/catalogues.js";
import { fixed } from "../../services/variable.js";
import { isTrace } from "../../services/workload.js";
import { RUN_DIR } from "../../services/word.js";
import { checkLoadFlags, checkRivals } from "../check/load-flags.js";
import {
  asksChat,
  cacheFlags,
  flagsToCheck,
  loadFlags,
  rateFlags,
  tokenizerFlags,
} from "../client-flags.js";
import { OPTIONAL_KEYS, type Client } from "../client.js";
import lib from "./*?folder";
import { promptFlags } from "./prompts.js";

export const vllmBench: Client = {
  lib,
  takes: OPTIONAL_KEYS,
  formats: ["jsonl", "sharegpt", "trace", "mooncake"],
  // It drops each conversation of more than 2,048 tokens, and each whose prompt has fewer than 4.
  sharegptAnswers: { most: 2044 },

  program: (settings, endpoint) => ({
    words: ["vllm", "bench", "serve"],
    checks: settings.dataset?.format === "jsonl" ? [["vllm_reads_jsonl"]] : [],
    defaults: [
      ["--backend", asksChat(settings) ? "openai-chat" : "openai"],
      ["--base-url", endpoint.url],
      ["--endpoint", `/v1/${asksChat(settings) ? "chat/" : ""}completions`],
      ["--model", endpoint.modelName],
      ...tokenizerFlags(endpoint),
      ...promptFlags(settings),
      ...rateFlags(settings),
      ["--ignore-eos"],
      ["--temperature", "0"],
      ["--percentile-metrics", "ttft,tpot,itl,e2el"],
      ["--metric-percentiles", "90,99,99.9"],
      ["--disable-tqdm"],
      ["--save-result"],
      ["--result-dir", RUN_DIR],
    ],
  }),

  pointFlags: (settings, load) =>
    [
      loadFlags(load),
      load.isWholeTrace ? [] : ["--num-prompts", `${load.prompts}`],
      ["--num-warmups", `${load.warmups}`],
      cacheFlags(settings, load, "extra-body"),
      ["--result-filename", `${load.stem}.json`],
    ].flat(),

  // The client turns a trace's hashes into tokens with Python's `hash`, whatever its own seed.
  pointEnv: (settings, { seed }) =>
    isTrace(settings) ? [fixed("PYTHONHASHSEED", `${seed}`)] : [],

  // The client starts last, so a typo in its flags would cost a whole boot.
  check(recipe, settings, path) {
    checkLoadFlags(recipe, settings, path);
    checkRivals(recipe, settings, path, {
      dataset: ["dataset-name", "dataset-path"],
      "request-rate": ["request-rate"],
      "shared-prefix": ["dataset-name", "random-prefix-len"],
      "chat-template": asksChat(settings) ? [] : ["backend", "endpoint"],
    });
    readFlags(recipe, path, flagsToCheck(settings), benchCatalogue, {});
  },
};
