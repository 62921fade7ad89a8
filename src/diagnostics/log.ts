import type { Diagnostic } from "./diagnostic.js";

/** Collects a run's diagnostics. A fault in a file that many jobs share is kept once. */
export class DiagnosticLog {
  readonly #entries = new Map<string, { first: Diagnostic; more: number }>();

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
      .sort(
        (a, b) =>
          Number(a.file > b.file) - Number(a.file < b.file) ||
          a.line - b.line ||
          a.column - b.column,
      );
  }
}
