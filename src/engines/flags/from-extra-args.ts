import { rememberedFor } from "../../formats/remembered.js";
import { readBoolean } from "../../recipe/scalars.js";
import type { Path } from "../../recipe/tree.js";
import { flagCodes } from "./codes.js";
import type { Catalogue } from "./catalogue.js";
import type { Fault } from "./fault.js";
import { splitTail, wordsFor, type Mention } from "./mention.js";
import { resolveName, type Resolution } from "./names.js";
import { badValue } from "./values.js";
import { splitWords, type Word } from "./words.js";

export interface ExtraArgs {
  readonly text: string;
  readonly path: Path;
}

/** A flag's word, and the words up to the next flag. */
interface Phrase {
  readonly head: Word;
  readonly rest: Word[];
  readonly path: Path;
}

/** Words that come before any flag are given to `report`. */
export function mentionsInExtraArgs(
  lines: readonly ExtraArgs[],
  catalogue: Catalogue,
  report: (path: Path, fault: Fault) => void,
): Mention[] {
  const { mentions, strays } = readOnce(catalogue, lines);
  for (const { path, head } of strays) report(path, stray(head));
  return mentions;
}

const readOnce = rememberedFor(readLines);

function readLines(
  catalogue: Catalogue,
  lines: readonly ExtraArgs[],
): { mentions: Mention[]; strays: Phrase[] } {
  const phrases = phrasesOf(
    lines.flatMap(({ text, path }) =>
      splitWords(text).map((word) => ({ word, path })),
    ),
  );
  const flags = phrases.filter(({ head }) => isFlagWord(head.text));
  return {
    mentions: flags.map((phrase) => mentionOf(phrase, catalogue)),
    strays: phrases.filter(({ head }) => !isFlagWord(head.text)),
  };
}

/** Of words that a shell or Compose has already split. */
export function mentionsInArgv(
  argv: readonly string[],
  catalogue: Catalogue,
): Mention[] {
  const words = argv.map((text) => ({ word: { text, typed: text }, path: [] }));
  return phrasesOf(words)
    .filter(({ head }) => isFlagWord(head.text))
    .map((phrase) => mentionOf(phrase, catalogue));
}

export function isFlagWord(text: string): boolean {
  return /^--?[A-Za-z][^\s=]*(?:=|$)/.test(text);
}

function phrasesOf(words: readonly { word: Word; path: Path }[]): Phrase[] {
  const phrases: Phrase[] = [];
  for (const { word, path } of words) {
    const last = phrases.at(-1);
    const isQuotedValue = /^['"]/.test(word.typed) && last?.rest.length === 0;
    if (last && (isQuotedValue || !isFlagWord(word.text))) last.rest.push(word);
    else phrases.push({ head: word, rest: [], path });
  }
  return phrases;
}

function mentionOf(
  { head, rest, path }: Phrase,
  catalogue: Catalogue,
): Mention {
  const [typed = "", attached] = head.text.split(/=(.*)/s);
  const focus = { word: typed };
  const level = /^-O=?(\w*)$/.exec(head.text)?.[1];
  const [name, tail] = splitTail(typed);
  const spelling = name.replaceAll("_", "-");
  const flag = resolveName(
    level === undefined ? spelling : "--optimization-level",
    catalogue,
  );
  const inline = level || attached;
  const values = rest.map(({ text }) => text);
  if (inline !== undefined) values.unshift(inline);

  const argv =
    inline === undefined
      ? wordsFor(spelling + tail, values)
      : [spelling + tail + head.text.slice(typed.length)];
  const unclosed = [head, ...rest].find((word) => word.unclosed);
  const limit = inline !== undefined || tail ? 1 : mostValues(flag);
  const surplus = rest[limit - (inline === undefined ? 0 : 1)];
  const fault = unclosed
    ? neverClosed(unclosed, spelling)
    : (checkCount(spelling + tail, flag, values) ??
      (surplus && stray(surplus)));
  const value = valueOf(flag, values);
  return { flag, spelling, tail, value, argv, path, focus, fault };
}

function mostValues({ spec }: Resolution): number {
  if (!spec || spec.arity === "+" || spec.arity === "*") return Infinity;
  return spec.kind === "boolean" ? 0 : 1;
}

function valueOf(flag: Resolution, values: string[]): Mention["value"] {
  const [first] = values;
  if (first === undefined) return !flag.negated;
  return values.length > 1 || flag.spec?.repeats ? values : first;
}

function checkCount(
  typed: string,
  { spec, name, negated }: Resolution,
  [first]: string[],
): Fault | undefined {
  if (spec?.kind === "boolean") {
    if (first === undefined) return undefined;
    const wanted = readBoolean(first.replace(/^1$/, "y").replace(/^0$/, "n"));
    if (typeof wanted !== "boolean" && !/^\d+$/.test(first)) {
      return stray({ text: first, typed: first });
    }
    const fix =
      (wanted !== false) === negated ? spec.negations?.[0] : `--${name}`;
    return badValue(
      `\`${typed}\` takes no value, but is given \`${first}\``,
      fix ? `write \`${fix}\` alone` : "leave the flag out",
    );
  }
  const needsOne = spec && spec.arity !== "?" && spec.arity !== "*";
  return first === undefined && (needsOne || typed.includes("."))
    ? badValue(`\`${typed}\` needs a value`, "write one after it")
    : undefined;
}

export function neverClosed(
  { unclosed = "", typed }: Word,
  spelling: string,
): Fault {
  const word = typed.split(/\s/, 1).join("");
  return /['"]/.test(unclosed)
    ? {
        code: flagCodes["bad-extra-args"],
        message: `the quote ${unclosed} after \`${spelling}\` is never closed`,
        hint: `end the word with ${unclosed}`,
        word,
      }
    : {
        code: flagCodes["bad-json"],
        message: `the \`${unclosed}\` after \`${spelling}\` is never closed`,
        hint: "check the JSON's brackets and double quotes",
        word,
      };
}

const STRAY_HINTS: [RegExp, string][] = [
  [/^#/, "a comment cannot stand inside `extra-args`: move it above the key"],
  [/^[\u2010-\u2015\u2212]/, "a flag starts with two plain hyphens"],
  [/^\$/, "nothing is expanded here: write the flags out"],
];

function stray({ text, typed }: Word): Fault {
  return {
    code: flagCodes["bad-extra-args"],
    message: `\`${typed}\` belongs to no flag`,
    hint:
      STRAY_HINTS.find(([pattern]) => pattern.test(text))?.[1] ??
      "start a flag with `--`, and put a value that holds spaces in quotes",
    word: typed,
  };
}
