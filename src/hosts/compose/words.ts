// Two ways from a line to a program's arguments: Compose's own, and a shell's.

const QUOTED = String.raw`'[^']*'|"(?:[^"\\]|\\[^])*"|\\[^]`;
const COMPOSE_TOKEN = new RegExp(
  String.raw`\d+>|(?:${QUOTED}|[^ \t\r\n'"\\;&|<>])+|[;&|<>]`,
  "g",
);
const SHELL_TOKEN = new RegExp(
  String.raw`\\\n|#.*|\d?[<>]+&?[ \t]*[^\s;&|]+|(?:${QUOTED}|[^\s'"\\;&|<>])+|[;&|\n]`,
  "g",
);
const QUOTED_PART = new RegExp(QUOTED, "g");

/** A `command` given as one string. Compose runs no shell, and drops all from the first `;`, `&`, `|`, `<` or `>`. */
export function composeWords(line: string): string[] {
  const tokens = [...(line.match(COMPOSE_TOKEN) ?? [])];
  const end = tokens.findIndex((token) => /^\d*[;&|<>]$/.test(token));
  return tokens
    .slice(0, end < 0 ? undefined : end)
    .map((token) => unquote(token, (c) => ({ t: "\t", n: "\n" })[c] ?? c));
}

/** The simple commands of a script, without comments and redirections. Nothing is expanded. */
export function shellCommands(script: string): string[][] {
  const commands: string[][] = [[]];
  for (const token of script.match(SHELL_TOKEN) ?? []) {
    if (/^[;&|\n]$/.test(token)) commands.push([]);
    else if (!/^(?:\\\n$|#|\d?[<>])/.test(token)) {
      commands.at(-1)?.push(unquote(token, (c) => (c === "\n" ? "" : c)));
    }
  }
  return commands;
}

function unquote(token: string, unescape: (c: string) => string): string {
  return token.replaceAll(QUOTED_PART, (part) => {
    if (part.startsWith("'")) return part.slice(1, -1);
    const inner = part.startsWith('"') ? part.slice(1, -1) : part;
    return inner.replaceAll(/\\([^])/g, (_, c: string) => unescape(c));
  });
}
