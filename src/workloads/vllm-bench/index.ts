// `vllm bench serve`.
import { benchCatalogue, readFlags } from "../../engines/vllm/flags/index.js";
import { toJson } from "../../recipe/fields.js";
import { RUN_DIR, type FlagWords } from "../../services/word.js";
import { checkLoadFlags } from "../check/load-flags.js";
import { givenFlag, tokenizerFlags } from "../client-flags.js";
import type { Client } from "../client.js";
import type { BenchmarkSettings } from "../schema.js";

export const vllmBench: Client = {
  writesResult: true,

  program: (settings, target) => ({
    words: ["vllm", "bench", "serve"],
    defaults: [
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
  }),

  pointFlags: (settings, { concurrency, prompts, stem }) =>
    [
      ["--max-concurrency", `${concurrency}`],
      ["--num-prompts", `${prompts}`],
      [
        "--num-warmups",
        `${concurrency * (settings["warmups-per-concurrency"] ?? 2)}`,
      ],
      // With one seed, a point would find the prompts of those before it in the prefix cache.
      givenFlag(settings, "seed") ? [] : ["--seed", `${concurrency}`],
      ["--result-filename", `${stem}.json`],
    ].flat(),

  // The client starts last, so a typo in its flags would cost a whole boot.
  check(recipe, settings) {
    checkLoadFlags(recipe, settings);
    // Here, `false` removes a default flag of any kind.
    const given = Object.entries(settings.args ?? {}).filter(
      ([, value]) => toJson(value) !== false,
    );
    const flags = { ...settings, args: Object.fromEntries(given) };
    readFlags(recipe, ["benchmark"], flags, benchCatalogue, {});
  },
};

// The back end shapes the request and the endpoint reads it, so either one decides the other.
function asksChat(settings: BenchmarkSettings): boolean {
  const given =
    givenFlag(settings, "backend") ?? givenFlag(settings, "endpoint");
  return /openai-chat$|chat\/completions$/.test(given ?? "");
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
