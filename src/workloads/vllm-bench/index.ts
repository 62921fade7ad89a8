// `vllm bench serve`.
import { readFlags } from "../../engines/flags/index.js";
import { benchCatalogue } from "../../engines/vllm/catalogues.js";
import { RUN_DIR } from "../../services/word.js";
import { checkLoadFlags, checkRivals } from "../check/load-flags.js";
import {
  cacheFlags,
  flagsToCheck,
  givenFlag,
  tokenizerFlags,
  warmupsAt,
} from "../client-flags.js";
import { OPTIONAL_KEYS, type Client } from "../client.js";
import type { BenchmarkSettings } from "../schema.js";
import { promptFlags } from "./prompts.js";

export const vllmBench: Client = {
  writesResult: true,
  takes: OPTIONAL_KEYS,
  // It drops each conversation of more than 2,048 tokens, and each whose prompt has fewer than 4.
  sharegptAnswers: { most: 2044 },

  program: (settings, target) => ({
    words: ["vllm", "bench", "serve"],
    checks: settings.dataset?.format === "jsonl" ? [["vllm_reads_jsonl"]] : [],
    defaults: [
      ["--backend", asksChat(settings) ? "openai-chat" : "openai"],
      ["--base-url", target.url],
      ["--endpoint", `/v1/${asksChat(settings) ? "chat/" : ""}completions`],
      ["--model", target.modelName],
      ...tokenizerFlags(target),
      ...promptFlags(settings),
      ["--request-rate", `${settings["request-rate"] ?? "inf"}`],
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
      ["--max-concurrency", `${load.concurrency}`],
      ["--num-prompts", `${load.prompts}`],
      ["--num-warmups", `${warmupsAt(settings, load)}`],
      cacheFlags(settings, load, "extra-body"),
      ["--result-filename", `${load.stem}.json`],
    ].flat(),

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

// The back end shapes the request and the endpoint reads it, so either one decides the other.
function asksChat(settings: BenchmarkSettings): boolean {
  const given =
    givenFlag(settings, "backend") ?? givenFlag(settings, "endpoint");
  if (given === undefined) return settings["chat-template"] ?? false;
  return /openai-chat$|chat\/completions$/.test(given);
}
