// `vllm bench serve`.
import { readFlags } from "../../engines/flags/index.js";
import { benchCatalogue } from "../../engines/vllm/catalogues.js";
import { fieldsOf, parseJson } from "../../formats/stored/values.js";
import { recipeCodes } from "../../recipe/codes.js";
import { toJson } from "../../recipe/fields.js";
import type { Recipe } from "../../recipe/recipe.js";
import type { Path } from "../../recipe/tree.js";
import { RUN_DIR } from "../../services/word.js";
import { checkLoadFlags } from "../check/load-flags.js";
import { givenFlag, tokenizerFlags } from "../client-flags.js";
import { OPTIONAL_KEYS, type Client, type Load } from "../client.js";
import type { BenchmarkSettings } from "../schema.js";
import { promptFlags } from "./prompts.js";

export const vllmBench: Client = {
  writesResult: true,
  takes: OPTIONAL_KEYS,

  program: (settings, target) => ({
    words: ["vllm", "bench", "serve"],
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
      [
        "--num-warmups",
        `${load.concurrency * (settings["warmups-per-concurrency"] ?? 2)}`,
      ],
      // With one seed, a point would find the prompts of those before it in the prefix cache.
      givenFlag(settings, "seed") ? [] : ["--seed", `${load.seed}`],
      saltFlag(settings, load),
      ["--result-filename", `${load.stem}.json`],
    ].flat(),

  // The client starts last, so a typo in its flags would cost a whole boot.
  check(recipe, settings, path) {
    checkLoadFlags(recipe, settings, path);
    checkAgainstFlags(recipe, settings, path);
    // Here, `false` removes a default flag of any kind.
    const given = Object.entries(settings.args ?? {}).filter(
      ([, value]) => toJson(value) !== false,
    );
    const flags = { ...settings, args: Object.fromEntries(given) };
    readFlags(recipe, path, flags, benchCatalogue, {});
  },
};

// The back end shapes the request and the endpoint reads it, so either one decides the other.
function asksChat(settings: BenchmarkSettings): boolean {
  const given =
    givenFlag(settings, "backend") ?? givenFlag(settings, "endpoint");
  if (given === undefined) return settings["chat-template"] ?? false;
  return /openai-chat$|chat\/completions$/.test(given);
}

/** Where no seed keeps a point's prompts from another's, a salt keeps their entries in the prefix cache apart. */
function saltFlag(settings: BenchmarkSettings, load: Load): string[] {
  const isSeeded = !load.isPlain && givenFlag(settings, "seed");
  if (!settings.dataset && !isSeeded) return [];
  const given = givenFlag(settings, "extra-body")?.replace(/^[\w-]+[ =]/, "");
  const body = {
    cache_salt: `${load.seed}`,
    ...fieldsOf(parseJson(given ?? "")),
  };
  return ["--extra-body", JSON.stringify(body)];
}

/** The flags that would undo a key, since a flag of the recipe replaces the plan's. */
const RIVALS = [
  ["dataset", ["dataset-name", "dataset-path"]],
  ["request-rate", ["request-rate"]],
  ["shared-prefix", ["dataset-name", "random-prefix-len"]],
  ["chat-template", ["backend", "endpoint"]],
] as const;

function checkAgainstFlags(
  recipe: Recipe,
  settings: BenchmarkSettings,
  path: Path,
): void {
  for (const [key, flags] of RIVALS) {
    if (!settings[key] || (key === "chat-template" && asksChat(settings)))
      continue;
    const flag = flags.find((name) => givenFlag(settings, name));
    if (!flag) continue;
    recipe.report(
      recipeCodes["conflicting-keys"],
      [...path, key],
      `the client's \`--${flag}\` would undo \`${key}\``,
      "remove one of them",
      { key: true },
    );
  }
}
