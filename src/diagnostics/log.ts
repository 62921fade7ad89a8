import type { Diagnostic } from "./diagnostic.js";

/** Collects a run's diagnostics. A fault in a file that many jobs share is kept once. */
export class DiagnosticLog {
  readonly #entries = new Map<string, { first: Diagnostic; more: number }>();
  readonly #secrets = new Set<string>();

  /** No diagnostic shows these, be it added earlier or later. */
  conceal(secrets: readonly string[]): void {
    for (const secret of secrets)
      for (const line of secret.match(/\S(?:.*\S)?/g) ?? [])
        this.#secrets.add(line);
  }

  add(diagnostic: Diagnostic): void {
    const { file, line, column, code, message, note } = diagnostic;
    const key = [file, line, column, code, message].join("\0");
    const entry = this.#entries.get(key);
    if (!entry) this.#entries.set(key, { first: diagnostic, more: 0 });
    else if (note !== entry.first.note) entry.more += 1;
  }

  /** In reading order. */
  list(): Diagnostic[] {
    return [...this.#entries.values()]
      .map(({ first, more }) =>
        first.note && more > 0
          ? { ...first, note: `${first.note}, and ${more} more` }
          : first,
      )
      .map((diagnostic) => [...this.#secrets].reduce(without, diagnostic))
      .sort(
        (a, b) =>
          Number(a.file > b.file) - Number(a.file < b.file) ||
          a.line - b.line ||
          a.column - b.column,
      );
  }
}

/** Shorter secrets may be ordinary words, which are hidden only where a message quotes them. */
const DISTINCT_LENGTH = 8;

function without(diagnostic: Diagnostic, secret: string): Diagnostic {
  const start = secret.slice(0, DISTINCT_LENGTH);
  const hide = (text: string): string => {
    if (secret.length < DISTINCT_LENGTH)
      return text.replaceAll(/(?<=[`"=])[^\s`"=]+/g, (word) =>
        word === secret ? "<hidden>" : word,
      );
    // A message may cut a long value short.
    const [first = "", ...rests] = text.split(start);
    const tails = rests.map((rest) => {
      let at = 0;
      while (at < rest.length && rest[at] === secret[start.length + at]) at++;
      return rest.slice(at);
    });
    return [first, ...tails].join("<hidden>");
  };
  const shown = { ...diagnostic };
  if (shown.source?.includes(start)) delete shown.source;
  for (const key of ["message", "hint", "note"] as const) {
    const text = shown[key];
    if (text?.includes(start)) shown[key] = hide(text);
  }
  return shown;
}
