import { toJson, typedText } from "../recipe/fields.js";
import { splitWords, type FlagSettings } from "../engines/flags/index.js";
import { fieldsOf, parseJson } from "../formats/stored/values.js";
import {
  flagName,
  modelDir,
  wordText,
  type FlagWords,
} from "../services/word.js";
import type { Load, Endpoint } from "./client.js";
import { variesRate } from "./load-schema.js";
import type { BenchmarkSettings } from "./schema.js";

/** A client's default flags with the user's after them. A flag of the user's replaces the default of its name. */
export function withUserFlags(
  defaults: readonly FlagWords[],
  { args = {}, "extra-args": extra = [] }: FlagSettings,
): FlagWords[] {
  const given: string[][] = [];
  for (const [name, value] of Object.entries(args)) {
    const data = toJson(value);
    if (data === true) given.push([`--${name}`]);
    else if (data !== false) given.push([`--${name}`, ...valuesOf(value)]);
  }
  for (const { text } of extra.flatMap(splitWords)) {
    const open = text.startsWith("--") ? undefined : given.at(-1);
    if (open) open.push(text);
    else given.push([text]);
  }
  const replaced = new Set([...Object.keys(args), ...given.map(flagName)]);
  return [
    ...defaults.filter((flag) => !replaced.has(flagName(flag))),
    ...given,
  ];
}

function valuesOf(value: unknown): string[] {
  return [value].flat().map((v) => typedText(v) ?? JSON.stringify(toJson(v)));
}

/** The words that the recipe gives to one of the client's flags. */
export function givenFlag(
  settings: FlagSettings,
  name: string,
): string | undefined {
  const flag = withUserFlags([], settings).find((f) => flagName(f) === name);
  return flag?.map(wordText).join(" ");
}

/** The back end shapes the request and the endpoint reads it, so either one decides the other. */
export function asksChat(settings: BenchmarkSettings): boolean {
  const given =
    givenFlag(settings, "backend") ?? givenFlag(settings, "endpoint");
  if (given === undefined) return settings["chat-template"] ?? false;
  return /-chat$|chat\/completions$/.test(given);
}

/** The flags for a catalogue to check. `false` removes a default flag of any kind, so it is no value. */
export function flagsToCheck(settings: BenchmarkSettings): BenchmarkSettings {
  const given = Object.entries(settings.args ?? {}).filter(
    ([, value]) => toJson(value) !== false,
  );
  return { ...settings, args: Object.fromEntries(given) };
}

/** Whether its points send the same prompts. */
export function needsSalt(settings: BenchmarkSettings): boolean {
  return Boolean(settings.dataset) || givenFlag(settings, "seed") !== undefined;
}

/**
 * Keeps a point from finding another's prompts in the prefix cache: by a seed of its own, or by a salt
 * where the prompts are a file's or the recipe fixes the seed. `bodyFlag` adds JSON to each request.
 */
export function cacheFlags(
  settings: BenchmarkSettings,
  { seed }: Load,
  bodyFlag: string,
): string[] {
  const hasOwnSeed = givenFlag(settings, "seed") !== undefined;
  const seeded = hasOwnSeed ? [] : ["--seed", `${seed}`];
  if (!needsSalt(settings)) return seeded;
  const given = givenFlag(settings, bodyFlag)?.replace(/^[\w-]+[ =]/, "");
  const body = { cache_salt: `${seed}`, ...fieldsOf(parseJson(given ?? "")) };
  return [...seeded, `--${bodyFlag}`, JSON.stringify(body)];
}

/** The rate of all of a workload's points, unless each has its own. */
export function rateFlags(settings: BenchmarkSettings): FlagWords[] {
  return variesRate(settings)
    ? []
    : [["--request-rate", `${settings["request-rate"] ?? "inf"}`]];
}

export function loadFlags({ concurrency, rate }: Load): string[] {
  return [
    ...(rate === undefined ? [] : ["--request-rate", `${rate}`]),
    ...(concurrency === undefined
      ? []
      : ["--max-concurrency", `${concurrency}`]),
  ];
}

/** The client must count tokens as the engine does. */
export function tokenizerFlags(endpoint: Endpoint): FlagWords[] {
  const {
    tokenizer = modelDir(endpoint.modelPath),
    tokenizerMode,
    trustsRemoteCode,
  } = endpoint;
  return [
    ["--tokenizer", tokenizer],
    ...(tokenizerMode === undefined
      ? []
      : [["--tokenizer-mode", tokenizerMode]]),
    ...(trustsRemoteCode ? [["--trust-remote-code"]] : []),
  ];
}
