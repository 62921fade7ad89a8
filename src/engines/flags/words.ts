/** One word of `extra-args`. */
export interface Word {
  /** What vLLM is given. */
  readonly text: string;
  /** As it stands in the recipe, with its quotes. */
  readonly typed: string;
  /** The quote or bracket that was opened and never closed. */
  readonly unclosed?: string;
}

// A backslash on its own is left over from a command line that went on in the next line.
const SPACE = /(?:\s|\\(?=\s|$))*/y;
const FLAG_AND_EQUALS = /--?[A-Za-z][^\s=]*=/y;
const REST_OF_WORD = /\S*/y;
const NEXT_FLAG = /\s--[A-Za-z]|$/g;

/** Splits on white space, except inside a word that opens with a quote or a bracket. */
export function splitWords(text: string): Word[] {
  const words: Word[] = [];
  let start = endOf(SPACE, text, 0);
  while (start < text.length) {
    const word = wordAt(text, start);
    words.push(word);
    start = endOf(SPACE, text, start + word.typed.length);
  }
  return words;
}

function wordAt(text: string, start: number): Word {
  const open = endOf(FLAG_AND_EQUALS, text, start);
  const opener = text[open] ?? "";
  const isQuote = opener === '"' || opener === "'";
  const close = isQuote
    ? closingQuote(text, open)
    : /[[{]/.test(opener)
      ? closingBracket(text, open)
      : open;
  if (close < 0) {
    // The flags that follow can still be read.
    NEXT_FLAG.lastIndex = open;
    const typed = text.slice(start, NEXT_FLAG.exec(text)?.index);
    return { text: typed, typed, unclosed: opener };
  }
  const typed = text.slice(start, endOf(REST_OF_WORD, text, close));
  if (!isQuote) return { text: typed, typed };
  return { text: text.slice(start, open) + text.slice(open + 1, close), typed };
}

/** The first like quote that ends a word, outside any JSON that the quotes hold. */
function closingQuote(text: string, open: number): number {
  const quote = text[open] ?? "";
  const endsWord = (at: number): boolean =>
    text[at] === quote && !/\S/.test(text[at + 1] ?? "");
  if (/[[{]/.test(text[open + 1] ?? "")) {
    const afterJson = closingBracket(text, open + 1) + 1;
    if (afterJson > 0 && endsWord(afterJson)) return afterJson;
  }
  let at = text.indexOf(quote, open + 1);
  while (at >= 0 && !endsWord(at)) at = text.indexOf(quote, at + 1);
  return at;
}

function closingBracket(text: string, open: number): number {
  let [depth, inString] = [0, false];
  for (let at = open; at < text.length; at += 1) {
    const character = text[at];
    if (character === "\\") at += 1;
    else if (character === '"') inString = !inString;
    else if (inString) continue;
    else if (character === "{" || character === "[") depth += 1;
    else if ((character === "}" || character === "]") && --depth === 0) {
      return at;
    }
  }
  return -1;
}

function endOf(pattern: RegExp, text: string, from: number): number {
  pattern.lastIndex = from;
  return pattern.test(text) ? pattern.lastIndex : from;
}
