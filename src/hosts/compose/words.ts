// Two ways from a line to a program's arguments: Compose's own, and a shell's.

const QUOTED = String.raw`'[^']*'|"(?:[^"\\]|\\[^])*"|\\[^]`;
const BRACED = String.raw`\$\{(?:[^{}]|\{[^{}]*\})*\}`;
const composeToken = (atom: string): RegExp =>
  new RegExp(String.raw`\d+>|(?:${atom}|[^ \t\r\n'"\\;&|<>])+|[;&|<>]`, "g");
const COMPOSE_TOKEN = composeToken(QUOTED);
const TYPED_TOKEN = composeToken(`${QUOTED}|${BRACED}`);
const SUBSTITUTION = String.raw`\$\((?:[^()]|\([^()]*\))*\)|\x60[^\x60]*\x60`;
const HERE_DOCUMENT = String.raw`<<-?[ \t]*['"]?(\w+)\b.*(?:\n.*)*?\n\t*\1(?=\n|$)`;
const SHELL_TOKEN = new RegExp(
  String.raw`\\\n|#.*|${HERE_DOCUMENT}|\d?[<>]+&?[ \t]*[^\s;&|]+|(?:${QUOTED}|${BRACED}|${SUBSTITUTION}|[^\s'"\\;&|<>()])+|[;&|()\n]`,
  "g",
);
const QUOTED_PART = new RegExp(QUOTED, "g");

/** A word without its quotes, and where it stands in its line. */
export interface Span {
  readonly text: string;
  readonly start: number;
  readonly end: number;
}

/** A `command` given as one string. Compose runs no shell, and drops all from the first `;`, `&`, `|`, `<` or `>`. */
export function composeWords(line: string): string[] {
  return composeSpans(line, COMPOSE_TOKEN).map(({ text }) => text);
}

/** By default of a line as it is typed, in which `${NAME:-a b}` is still one word. */
export function composeSpans(line: string, pattern = TYPED_TOKEN): Span[] {
  const tokens = [...line.matchAll(pattern)];
  const end = tokens.findIndex(([token]) => /^\d*[;&|<>]$/.test(token));
  return tokens
    .slice(0, end < 0 ? undefined : end)
    .map((token) => spanOf(token, (c) => ({ t: "\t", n: "\n" })[c] ?? c));
}

/** The simple commands of a script, without comments and redirections. Nothing is expanded. */
export function shellSpans(script: string): Span[][] {
  const commands: Span[][] = [[]];
  for (const token of script.matchAll(SHELL_TOKEN)) {
    if (/^[;&|()\n]$/.test(token[0])) commands.push([]);
    else if (token[1]) commands.push(...spansOfDocument(token), []);
    else if (!/^(?:\\\n$|#|\d?[<>])/.test(token[0])) {
      commands.at(-1)?.push(spanOf(token, (c) => (c === "\n" ? "" : c)));
    }
  }
  return commands;
}

/** A here-document may be a script too. Read on its own, it cannot leave a quote open. */
function spansOfDocument({ 0: text, index }: RegExpExecArray): Span[][] {
  const from = text.indexOf("\n");
  const offset = index + from;
  return shellSpans(text.slice(from, text.lastIndexOf("\n"))).map((spans) =>
    spans.map((span) => ({
      ...span,
      start: span.start + offset,
      end: span.end + offset,
    })),
  );
}

export function textsOf(words: readonly { text: string }[]): string[] {
  return words.map(({ text }) => text);
}

/** One word, to Compose and to a shell alike. */
export function composeQuote(word: string): string {
  return /^[\w.,:/@+=%-]+$/.test(word)
    ? word
    : `'${word.replaceAll("'", `'"'"'`)}'`;
}

/** One word, to Compose alone. */
export function doubleQuote(word: string): string {
  return `"${word.replaceAll(/["\\]/g, "\\$&")}"`;
}

function spanOf(
  { 0: token, index }: RegExpExecArray,
  unescape: (c: string) => string,
): Span {
  const text = token.replaceAll(QUOTED_PART, (part) => {
    if (part.startsWith("'")) return part.slice(1, -1);
    const inner = part.startsWith('"') ? part.slice(1, -1) : part;
    return inner.replaceAll(/\\([^])/g, (_, c: string) => unescape(c));
  });
  return { text, start: index, end: index + token.length };
}
