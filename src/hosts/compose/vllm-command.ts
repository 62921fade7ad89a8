// Finds vLLM's arguments in a service, be they its command or a line of a shell script.
import { spellFlag } from "../../engines/vllm/flags/settings.js";
import { KV_FLAG, UTILIZATION_FLAG } from "../sizing-flags.js";
import { untraced, variableOf, type Variables } from "./interpolate.js";
import type { Service } from "./service.js";
import { shellCommands } from "./words.js";

export interface FlagValue {
  /** Empty where a variable has no value here. */
  readonly text: string;
  /** The Compose variable that gives the whole value. */
  readonly variable: string | undefined;
}

export interface VllmCommand {
  /** Whether a word names vLLM itself, as against leaving that to the image. */
  readonly namesVllm: boolean;
  readonly inScript: boolean;
  /** Traced. Of a script, only the command that runs vLLM. */
  readonly words: readonly string[];
  readonly model: string | undefined;
  /** By full name. The last mention counts, as in vLLM. */
  readonly flags: ReadonlyMap<string, FlagValue>;
  /** The container's, with what a script sets on the way. */
  readonly environment: Variables;
}

export const VLLM_PORT = 8000;

const ALIASES = new Map([
  ["kv-cache-memory", KV_FLAG],
  ["tp", "tensor-parallel-size"],
  ["pp", "pipeline-parallel-size"],
  ["dp", "data-parallel-size"],
]);
const SHELL = /(?:^|\/)(?:ba|da|a|z)?sh$/;
const FLAG = /^(--?[A-Za-z][\w.-]*)(?:=(.*))?$/s;

export function vllmCommandOf(service: Service, outer: Variables): VllmCommand {
  const argv = [...service.words("entrypoint"), ...service.words("command")];
  const script = scriptOf(argv);
  const environment = new Map(outer);
  const words = script === undefined ? argv : runScript(script, environment);
  const start = argumentsStart(words);
  const own = words.slice(start ?? 0);
  const flags = flagsOf(own);
  const first = untraced(own[0] ?? "");
  // Behind an entrypoint of the user's own, the first word could be anything.
  const isModel =
    !first.startsWith("-") &&
    (start !== undefined || (!script && !service.tree("entrypoint")));
  return {
    namesVllm: start !== undefined,
    inScript: script !== undefined,
    words,
    model: flags.get("model")?.text || (isModel && first) || undefined,
    flags,
    environment,
  };
}

export function flagName(typed: string): string {
  const name = spellFlag(typed);
  return ALIASES.get(name) ?? name;
}

function scriptOf(argv: readonly string[]): string | undefined {
  const shell = argv.findIndex((word) => SHELL.test(word));
  const option = argv.findIndex((w, at) => at > shell && /^-\w*c\w*$/.test(w));
  if (shell >= 0 && option >= 0) return argv[option + 1];
  // The shell may be the image's own entrypoint.
  if (argv.some((word) => untraced(word).startsWith("--"))) return undefined;
  return argv.find((word) => /\s--\w/.test(word));
}

/** The words of the script's vLLM command. Assignments up to there go into `environment`. */
function runScript(script: string, environment: Map<string, string>): string[] {
  for (const command of shellCommands(script)) {
    const words = command.map((word) =>
      word.replaceAll(
        /\$(?:(\w+)|\{(\w+)(?::?-([^}]*))?\})/g,
        (_, bare?: string, braced?: string, fallback?: string) =>
          environment.get(bare ?? braced ?? "") ?? fallback ?? "",
      ),
    );
    const start = argumentsStart(words);
    for (const word of words.slice(0, start)) {
      const [, key, value = ""] = /^(\w+)=(.*)$/s.exec(word) ?? [];
      if (key) environment.set(key, value);
    }
    // A wrapper of the user's own shows itself by vLLM's flags.
    const flags = flagsOf(words);
    const isWrapper = flags.has(KV_FLAG) || flags.has(UTILIZATION_FLAG);
    if (start !== undefined || isWrapper) return words;
  }
  return [];
}

/** Where vLLM's own arguments begin, after `vllm serve` or the Python module. */
function argumentsStart(words: readonly string[]): number | undefined {
  const at = words.findIndex(
    (word, index) =>
      /^vllm\.entrypoints\.(?:openai\.)?api_server$/.test(word) ||
      (word === "serve" &&
        /(?:^|\/)vllm(?:\.[\w.]+)?$/.test(words[index - 1] ?? "")),
  );
  return at < 0 ? undefined : at + 1;
}

function flagsOf(words: readonly string[]): Map<string, FlagValue> {
  const flags = new Map<string, FlagValue>();
  for (const [at, word] of words.entries()) {
    const [, name, attached] =
      FLAG.exec(word) ?? FLAG.exec(untraced(word)) ?? [];
    if (!name) continue;
    const next = words[at + 1] ?? "";
    const value = attached ?? (FLAG.test(untraced(next)) ? "" : next);
    flags.set(flagName(name), {
      text: untraced(value).trim(),
      variable: variableOf(value),
    });
  }
  return flags;
}
