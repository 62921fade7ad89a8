// Tells a typo, which is an error, from a name that some other build of vLLM may really have.
import { distance } from "fastest-levenshtein";
import { nearest } from "../../diagnostics/suggest.js";
import otherReleases from "../vllm/catalogues/other-releases.json?raw";

const TYPE_SHORTHANDS = new Map([
  ["bf16", "bfloat16"],
  ["fp16", "float16"],
  ["fp32", "float32"],
  ["float8", "fp8"],
]);
const NUMBER_TYPE = /(?:fp|float|int)(\d+)(?:_e(\d)m(\d))?/;
const REAL_BIT_WIDTHS = new Set(["2", "3", "4", "6", "8", "16", "32", "64"]);

let otherNames: Set<string> | undefined;

/** Whether a release that has no catalogue here has this flag, JSON key or choice. */
export function isInOtherRelease(name: string): boolean {
  otherNames ??= new Set(
    (JSON.parse(otherReleases) as { names: string[] }).names,
  );
  return otherNames.has(name);
}

/** The known name that `typed` is a typo of. */
export function typoOf(
  typed: string,
  known: readonly string[],
): string | undefined {
  const spelt = TYPE_SHORTHANDS.get(typed.toLowerCase());
  if (spelt && known.includes(spelt)) return spelt;
  const near = known.filter((name) => nearest(typed, [name]));
  const typos = near.filter(
    (name) => !differInNumber(typed, name) && !differInWord(typed, name),
  );
  const meant = nearest(typed, typos);
  // Case and separators are a typo even where a release spells another setting's choice that way.
  const isRespelt =
    meant && wordsOf(meant).join("") === wordsOf(typed).join("");
  return isRespelt || !isInOtherRelease(typed) ? meant : undefined;
}

/** The known flag that has one of the words of `typed` at another length: `len` and `length`. */
export function longhandOf(
  typed: string,
  known: readonly string[],
): string | undefined {
  return known.find((name) => {
    if (wordsOf(name).length !== wordsOf(typed).length) return false;
    const [[a = "", ...moreA], [b = "", ...moreB]] = unshared(typed, name);
    const [short = "", long = ""] = [a, b].sort((x, y) => x.length - y.length);
    const stem = short.replace(/s$/, "");
    return (
      moreA.length + moreB.length === 0 &&
      stem.length >= 3 &&
      long.startsWith(stem)
    );
  });
}

/** `deepseek_v4` is no typo for `deepseek_v3`, nor `fp4` for `fp8`. */
function differInNumber(typed: string, name: string): boolean {
  const digitsOf = (text: string): string => text.replaceAll(/\D/g, "");
  if (digitsOf(typed) === digitsOf(name)) return false;
  if (isImpossibleType(typed)) return false;
  const isCutShort = /\D\d$/.test(name) && typed === name.slice(0, -1);
  return !isCutShort && typed.replaceAll("0", "o") !== name;
}

/** No type has 61 bits, and `fp8_e4m4` leaves none for its sign. */
function isImpossibleType(typed: string): boolean {
  const [, bits, exponent, mantissa] = NUMBER_TYPE.exec(typed) ?? [];
  if (bits === undefined) return false;
  // A type without a mantissa is a scale, which has no sign.
  const sign = Number(mantissa !== "0");
  const parts = sign + Number(exponent) + Number(mantissa);
  return (
    !REAL_BIT_WIDTHS.has(bits) ||
    (exponent !== undefined && parts !== Number(bits))
  );
}

// vLLM is full of such pairs, and a new name is often the other half of one.
const SIBLINGS =
  /^(?:m[ahlqs]a|[cdgnks][dhsq]a|[cdept]p|[dp]cp|[cgtx]pu|kv|ec|(?:en|de)coder?|(?:in|out)puts?|min|max|[kmg]b)$/;

/** `--min-num-seqs` is no typo for `--max-num-seqs`: most of a word is different, or all of it. */
function differInWord(typed: string, name: string): boolean {
  const [a = "", b = ""] = unshared(typed, name).map((words) => words.join(""));
  if (SIBLINGS.test(a) && SIBLINGS.test(b)) return true;
  if (a.split("").sort().join("") === b.split("").sort().join("")) return false;
  const edits = distance(a, b);
  // Two typos seldom take in the first letter: `plamo3` is no `olmo3`.
  return (
    edits * 2 > Math.max(a.length, b.length) || (edits > 1 && a[0] !== b[0])
  );
}

function unshared(a: string, b: string): [string[], string[]] {
  const [wordsOfA, wordsOfB] = [wordsOf(a), wordsOf(b)];
  return [without(wordsOfA, wordsOfB), without(wordsOfB, wordsOfA)];
}

function without(words: string[], others: string[]): string[] {
  const left = [...others];
  return words.filter((word) => {
    const index = left.indexOf(word);
    if (index >= 0) left.splice(index, 1);
    return index < 0;
  });
}

function wordsOf(name: string): string[] {
  return name
    .toLowerCase()
    .split(/[-_\s]+/)
    .filter(Boolean);
}
