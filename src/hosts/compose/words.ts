// Two ways from a line to a program's arguments: Compose's own, and a shell's.
import {
  forEachChild,
  parse,
  type Assignment,
  type SyntaxNode,
  type Word,
} from "unbash";

const QUOTED = String.raw`'[^']*'|"(?:[^"\\]|\\[^])*"|\\[^]`;
const BRACED = String.raw`\$\{(?:[^{}]|\{[^{}]*\})*\}`;
const composeToken = (atom: string): RegExp =>
  new RegExp(String.raw`\d+>|(?:${atom}|[^ \t\r\n'"\\;&|<>])+|[;&|<>]`, "g");
const COMPOSE_TOKEN = composeToken(QUOTED);
const TYPED_TOKEN = composeToken(`${QUOTED}|${BRACED}`);
const MASK = "\uf8ff";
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
    .map(({ 0: token, index }) => ({
      text: withoutQuotes(token),
      start: index,
      end: index + token.length,
    }));
}

/** The simple commands of a script, without comments and redirections. Nothing is expanded. */
export function shellSpans(script: string): Span[][] {
  // Compose's `$$` is one dollar to the shell. The mask keeps every offset.
  return commandsOf(script.replaceAll(/(?<!\\)\$\$/g, `${MASK}$$`), 0);
}

function commandsOf(script: string, offset: number): Span[][] {
  const commands: Span[][] = [];
  const toSpan = (word: Word | Assignment): Span => ({
    text: unquoted(word).replaceAll(MASK, "$"),
    start: offset + word.pos,
    end: offset + word.end,
  });
  const visit = (node: SyntaxNode): void => {
    if (node.type === "Command") {
      const words = [...node.prefix, node.name, ...node.suffix].filter(
        (word) => word?.type === "Word" || word?.type === "Assignment",
      );
      commands.push(words.map(toSpan));
    }
    // An array may hold a command's flags, and a here-document a script.
    if (node.type === "ArrayValue") commands.push(node.elements.map(toSpan));
    else if (node.type === "HereDocBody")
      commands.push(...commandsOf(node.text, offset + node.pos));
    else if (node.type !== "Word") forEachChild(node, visit);
  };
  visit(parse(script));
  return commands;
}

function unquoted(word: Word | Assignment): string {
  if (word.type === "Assignment") {
    const name = word.text.slice(0, word.value.pos - word.pos);
    return word.value.type === "Word" ? name + unquoted(word.value) : name;
  }
  // The quotes in `${N:+--flag "$N"}` are the shell's too.
  return (word.parts ?? [])
    .filter(({ type }) => type === "ParameterExpansion")
    .reduce(
      (value, { text }) => value.replace(text, () => withoutQuotes(text)),
      word.value,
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

function withoutQuotes(token: string): string {
  return token.replaceAll(QUOTED_PART, (part) => {
    if (part.startsWith("'")) return part.slice(1, -1);
    const inner = part.startsWith('"') ? part.slice(1, -1) : part;
    return inner.replaceAll(
      /\\([^])/g,
      (_, c: string) => ({ t: "\t", n: "\n" })[c] ?? c,
    );
  });
}
