// The user's own command, with the model and the flags that the host file sets. All else stays as typed.
import {
  isFlagWord,
  passedFlags,
  type Catalogue,
} from "../../engines/flags/index.js";
import { shippedCatalogue } from "../../engines/vllm/catalogues.js";
import { readVllmSize } from "../../engines/flags/numbers.js";
import { composeText } from "../../formats/compose.js";
import { isModelWord } from "../compose/model-word.js";
import type { OwnService } from "../compose/own-service.js";
import { TypedCommand, type TypedWord } from "../compose/typed-command.js";

/** A flag by its full name, and the words that give it, as Compose text. None takes it away. */
export type WantedFlag = readonly [name: string, words: readonly string[]];

interface CommandChanges {
  readonly keys: ReturnType<TypedCommand["result"]>;
  /** False where the command does not show which word is the model. */
  readonly setsModel: boolean;
}

export function changedCommand(
  own: OwnService,
  version: string | undefined,
  model: string | undefined,
  flags: readonly WantedFlag[],
): CommandChanges {
  const command = new TypedCommand(own.service);
  const mentions = mentionsOf(command.words, shippedCatalogue(version));
  const taken = new Set([...mentions.values()].flat(2));
  // In `exec $LINE`, the first word as typed is not vLLM's first.
  const isModelFirst =
    own.vllm?.takesModelFirst && (command.showsStart || !own.vllm.namesVllm);
  const positional = isModelFirst ? command.words[0] : undefined;
  const holder = positional && isModelWord(positional) ? positional : undefined;
  const opaque = command.words.findLastIndex(
    (w) => w.splits && !taken.has(w) && w !== holder,
  );

  const set = ([name, words]: WantedFlag): void => {
    const all = mentions.get(name) ?? [];
    const [head, ...values] = all.at(-1) ?? [];
    // A variable further on may hold the same flag, and the last one counts.
    const isLast = !!head && command.words.indexOf(head) > opaque;
    if (isLast && saysTheSame(all.flat(), words)) return;
    for (const word of all.flat()) word.replacement = [];
    if (!isLast) return command.append(words);
    // In the spelling that it had, a variable's present value gives the same container.
    const spelling = head.text.replace(/=.*/s, "");
    const [value] = values;
    if (words.length !== 2 || spelling.includes("."))
      head.replacement = [...words];
    else if (value)
      [head.replacement, value.replacement] = [undefined, words.slice(1)];
    else head.replacement = [`${spelling}=${words[1]}`];
  };

  const named = model && composeText(model);
  if (named && mentions.has("model")) {
    const [head, value] = mentions.get("model")?.at(-1) ?? [];
    const [word, text] = value ? [value, named] : [head, `--model=${named}`];
    if (word && word.text !== text) word.replacement = [text];
  } else if (named && holder && holder.text !== named)
    holder.replacement = [named];
  flags.forEach(set);
  return {
    keys: command.result(),
    setsModel: mentions.has("model") || !!holder,
  };
}

/** By flag: each mention, as the flag's word and its values. */
function mentionsOf(
  words: readonly TypedWord[],
  catalogue: Catalogue,
): Map<string, TypedWord[][]> {
  const mentions = new Map<string, TypedWord[][]>();
  for (const [at, head] of words.entries()) {
    if (!isFlagWord(head.text)) continue;
    const [name = ""] = passedFlags([head.text], catalogue).keys();
    const { kind, arity } = catalogue.find(`--${name}`)?.spec ?? {};
    const rest = words.slice(at + 1);
    const end = rest.findIndex(
      (w, n) => isFlagWord(w.text) || (n > 0 && w.splits),
    );
    const most =
      kind === "boolean" || head.text.includes("=")
        ? 0
        : arity === "+" || arity === "*"
          ? Infinity
          : 1;
    const values = rest.slice(0, Math.min(most, end < 0 ? Infinity : end));
    mentions.set(name, [...(mentions.get(name) ?? []), [head, ...values]]);
  }
  return mentions;
}

function saysTheSame(
  typed: readonly TypedWord[],
  wanted: readonly string[],
): boolean {
  const [is, should] = [typed.map(({ text }) => text), wanted].map((words) => {
    const [head = "", ...values] = words.flatMap((word, at) =>
      at === 0 ? word.split(/=(.*)/s, 2) : word,
    );
    return JSON.stringify([
      /^--no[-_]/.test(head),
      /\..*/.exec(head)?.[0],
      values.map(meaningOf),
    ]);
  });
  return wanted.length > 0 && is === should;
}

/** `4K` is 4096, and the spaces in JSON say nothing. */
function meaningOf(text: string): unknown {
  try {
    return readVllmSize(text) ?? JSON.parse(text);
  } catch {
    return text;
  }
}
