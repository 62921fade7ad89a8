import { REFERENCE } from "../recipe/environment.js";

/** Something known only at run time: a node's address, a port, a rank, or a variable on the node. */
export type Blank =
  | { readonly node: number | "own" }
  | { readonly port: number }
  | { readonly part: number; readonly times: number }
  | {
      readonly variable: string;
      readonly shown?: string;
      /** What follows the name in `${NAME:-default}`. Without it, the variable must hold something. */
      readonly fallback?: string;
    };

/** One word of a command, or one value. Users' text is only ever a string, so it stays text. */
export type Word = string | readonly (string | Blank)[];

/** A flag with its values. */
export type FlagWords = readonly Word[];

export function nodeAddress(node: number): readonly Blank[] {
  return [{ node }];
}

/** The address of the node that a program runs on. */
export const OWN_ADDRESS: readonly Blank[] = [{ node: "own" }];

/** A planned port, which a run moves if another job has it. People read the planned number. */
export function portWord(port: number): readonly Blank[] {
  return [{ port }];
}

/** A process's place in its engine, or a multiple of it. Where followers share one command, each is told its own. */
export function rankWord(part: number, times = 1): readonly Blank[] {
  return [{ part, times }];
}

/** One word of all these. */
export function concat(...words: readonly Word[]): Word {
  return words.flat();
}

/** A variable of the script. `shown` stands for it in `plan.json` and the README. */
export function scriptVariable(variable: string, shown: string): Blank {
  return { variable, shown };
}

/** Splits `{expand: ...}` text at each `${NAME}` and `${NAME:-default}`. */
export function expanded(text: string): Word {
  // Text, a name, its operator, text, and so on.
  const pieces: (string | undefined)[] = text.split(REFERENCE);
  return pieces.flatMap((piece, at): (string | Blank)[] => {
    if (!piece || at % 3 === 2) return [];
    if (at % 3 === 0) return [piece];
    const operator = pieces[at + 1];
    const isNeeded = operator === undefined || /^:?\?/.test(operator);
    return [{ variable: piece, ...(!isNeeded && { fallback: operator }) }];
  });
}

/** The node's own variables that a word reads; with `needed`, only those that have no default. */
export function variablesIn(word: Word, needed?: "needed"): string[] {
  if (typeof word === "string") return [];
  return word.flatMap((part) =>
    typeof part !== "string" &&
    "variable" in part &&
    part.shown === undefined &&
    !(needed && part.fallback !== undefined)
      ? part.variable
      : [],
  );
}

/** A word as people read it: `<node-0>`, `${HF_TOKEN}`. */
export function wordText(word: Word): string {
  return wordTextOn("N", word);
}

export function wordTextOn(node: number | "N", word: Word): string {
  if (typeof word === "string") return word;
  return word
    .map((part) => {
      if (typeof part === "string") return part;
      if ("port" in part) return `${part.port}`;
      if ("part" in part) return `${part.part * part.times}`;
      if ("node" in part) {
        return `<node-${part.node === "own" ? node : part.node}>`;
      }
      return part.shown ?? `\${${part.variable}${part.fallback ?? ""}}`;
    })
    .join("");
}

/** The weights: `MODEL_DIR`, which is `path` unless the submitter says otherwise. */
export function modelDir(path: string): Word {
  return [scriptVariable("MODEL_DIR", path)];
}

/** The run's folder, which is also every program's working folder. */
export const RUN_DIR: readonly Blank[] = [scriptVariable("RUN_DIR", "<run>")];

/** `--max_model_len=8` is `max-model-len`. */
export function flagName([first]: FlagWords): string {
  const word = typeof first === "string" ? first : "";
  return word.replace(/^--|=.*/gs, "").replaceAll("_", "-");
}
