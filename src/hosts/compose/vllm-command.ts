// Finds vLLM's arguments in a service, be they its command or a line of a shell script.
import { imageVersion } from "../../engines/image.js";
import {
  isFlagWord,
  passedFlags,
  type Catalogue,
  type PassedFlag,
} from "../../engines/flags/index.js";
import { shippedCatalogue } from "../../engines/vllm/catalogues.js";
import { KV_FLAG, UTILIZATION_FLAG } from "../sizing-flags.js";
import {
  interpolate,
  untraced,
  variableOf,
  type Variables,
} from "./interpolate.js";
import type { ComposeService } from "./service.js";
import { shellSpans, textsOf, type Span } from "./words.js";

export interface FlagValue extends PassedFlag {
  /** The Compose variable that gives the whole value. `text` is empty where it has none here. */
  readonly variable: string | undefined;
}

export interface VllmCommand {
  /** Whether a word names vLLM itself, as against leaving that to the image. */
  readonly namesVllm: boolean;
  /** The commands of its script that start vLLM, with nothing expanded. Only the first is read. */
  readonly starts: readonly (readonly string[])[];
  /** Traced. Of a script, only the command that runs vLLM. */
  readonly words: readonly string[];
  readonly model: string | undefined;
  /** Whether its first argument, if that is no flag, is the model. */
  readonly takesModelFirst: boolean;
  /** By full name. The last mention counts, as in vLLM. */
  readonly flags: ReadonlyMap<string, FlagValue>;
  /** The container's, with what a script sets on the way. */
  readonly environment: Variables;
}

export const VLLM_PORT = 8000;

const SHELL = /(?:^|\/)(?:ba|da|a|z)?sh$/;
const PROGRAM =
  /(?:^|\/)(?:python[\d.]*|uv|uvicorn|gunicorn|tail)$|\.(?:sh|py)$/;

export function vllmCommandOf(
  service: ComposeService,
  outer: Variables,
): VllmCommand {
  const argv = [...service.words("entrypoint"), ...service.words("command")];
  const position = scriptPosition(argv);
  const script = position === undefined ? undefined : argv[position];
  const environment = new Map(outer);
  const catalogue = shippedCatalogue(imageVersion(service.text("image")));
  const words =
    script === undefined
      ? argv
      : runScript(
          script,
          argv.slice(Number(position) + 2),
          environment,
          catalogue,
        );
  const start = argumentsStart(words, script === undefined);
  const own = words.slice(start ?? 0);
  const flags = tracedFlags(own, catalogue);
  const first = untraced(own[0] ?? "");
  // Behind an entrypoint of the user's own, the first word could be anything.
  const takesModelFirst =
    start !== undefined ||
    (!script && !service.tree("entrypoint") && !startsProgram(own));
  const isModel = takesModelFirst && !first.startsWith("-");
  return {
    namesVllm: argumentsStart(words) !== undefined,
    takesModelFirst,
    starts: commandsIn(script ?? "")
      .filter(startsVllm)
      .map(textsOf),
    words,
    model: flags.get("model")?.text || (isModel && first) || undefined,
    flags,
    environment,
  };
}

/** Many images run their command as it is. vLLM takes one word before its flags, so two are a program and its argument. */
function startsProgram(words: readonly string[]): boolean {
  const [first = "", second = ""] = words.map((word) => untraced(word).trim());
  return /^[^-]/.test(first) && (PROGRAM.test(first) || /^[\w./]/.test(second));
}

// These two tell vLLM from other programs, where a short start such as `--gpu` means something else.
export function namesPin(flags: VllmCommand["flags"]): boolean {
  return flags.get(KV_FLAG)?.spelling.startsWith("--kv-cache-memory") ?? false;
}

export function namesUtilization(flags: VllmCommand["flags"]): boolean {
  return flags.get(UTILIZATION_FLAG)?.spelling === `--${UTILIZATION_FLAG}`;
}

/** Which word is a script for a shell. */
export function scriptPosition(argv: readonly string[]): number | undefined {
  const shell = argv.findIndex((word) => SHELL.test(word));
  // The shell's own options end at its first other word, and `-o` takes one.
  const operand = argv.findIndex(
    (word, at) =>
      at > shell &&
      !/^[-+]/.test(word) &&
      !/^[-+]\w*o$/.test(argv[at - 1] ?? ""),
  );
  const end = operand < 0 ? argv.length : operand;
  const options = shell < 0 ? [] : argv.slice(shell + 1, end);
  if (options.some((word) => /^-\w*c\w*$/.test(word))) return end;
  // The shell may be the image's own entrypoint.
  if (argv.some((word) => untraced(word).startsWith("--"))) return undefined;
  const position = argv.findIndex(
    (word) => /\s--\w/.test(word) && !/^\$\{[^]*\}$/.test(word),
  );
  return position < 0 ? undefined : position;
}

export function passesArguments(word: string): boolean {
  return /^\$(?:[@*]|\{[@*]\})$/.test(word);
}

/** A script's commands, but for those that only print. */
export function commandsIn(script: string): Span[][] {
  return shellSpans(script).filter(
    (spans) => !/^(?:echo|printf)$/.test(spans[0]?.text ?? ""),
  );
}

export function startsVllm(command: readonly Span[]): boolean {
  return argumentsStart(textsOf(command)) !== undefined;
}

/** The words of the script's vLLM command. Assignments up to there go into `environment`. */
function runScript(
  script: string,
  passed: readonly string[],
  environment: Map<string, string>,
  catalogue: Catalogue,
): string[] {
  const commands = commandsIn(script);
  const isWrapped = !commands.some(startsVllm);
  for (const command of commands) {
    const words = command.flatMap(({ text, start }) => {
      if (passesArguments(text)) return passed;
      const expanded = interpolate(text, environment);
      // A variable outside quotes may give several words, or none.
      const splits = script[start] === "$" && !text.startsWith("$(");
      return splits ? (expanded.match(/\S+/g) ?? []) : expanded;
    });
    const start = argumentsStart(words);
    for (const word of words.slice(0, start)) {
      const [, key, value = ""] = /^(\w+)=(.*)$/s.exec(word) ?? [];
      if (key) environment.set(key, value);
    }
    if (start !== undefined) return words;
    // A wrapper of the user's own shows itself by vLLM's flags.
    const flags = tracedFlags(words, catalogue);
    if (isWrapped && (namesPin(flags) || namesUtilization(flags))) return words;
  }
  return [];
}

/** Where vLLM's own arguments begin, after `vllm serve` or the Python module. */
export function argumentsStart(
  words: readonly string[],
  isWhole = false,
): number | undefined {
  // The image's entrypoint may be `vllm` alone.
  if (isWhole && words[0] === "serve") return 1;
  const at = words.findIndex(
    (word, index) =>
      /^vllm\.entrypoints\.(?:openai\.)?api_server$/.test(word) ||
      (word === "serve" &&
        /(?:^|\/)vllm(?:\.[\w.]+)?$/.test(words[index - 1] ?? "")),
  );
  return at < 0 ? undefined : at + 1;
}

function tracedFlags(
  words: readonly string[],
  catalogue: Catalogue,
): Map<string, FlagValue> {
  // A variable may give a flag's name too, but only values are traced.
  const argv = words.map((word) =>
    isFlagWord(untraced(word)) ? word.replace(/^[^=]*/, untraced) : word,
  );
  return new Map(
    [...passedFlags(argv, catalogue)].map(([name, { spelling, text }]) => [
      name,
      { spelling, text: untraced(text).trim(), variable: variableOf(text) },
    ]),
  );
}
