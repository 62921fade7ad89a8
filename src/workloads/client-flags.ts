import { toJson, typedText } from "../recipe/fields.js";
import { splitWords, type FlagSettings } from "../engines/flags/index.js";
import {
  flagName,
  modelDir,
  wordText,
  type FlagWords,
} from "../services/word.js";
import type { Target } from "./client.js";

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

/** The client must count tokens as the engine does. */
export function tokenizerFlags(target: Target): FlagWords[] {
  const {
    tokenizer = modelDir(target.modelPath),
    tokenizerMode,
    trustsRemoteCode,
  } = target;
  return [
    ["--tokenizer", tokenizer],
    ...(tokenizerMode === undefined
      ? []
      : [["--tokenizer-mode", tokenizerMode]]),
    ...(trustsRemoteCode ? [["--trust-remote-code"]] : []),
  ];
}
