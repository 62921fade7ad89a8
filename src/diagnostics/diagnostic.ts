export type Severity = "error" | "warning";

/** A kind of problem. Its id is public: recipes allow it and scripts match on it. */
export interface Code {
  readonly id: string;
  readonly severity: Severity;
  /** One sentence for the page that lists all codes. */
  readonly summary: string;
  /** Set for an error that a patched build or a site may not have, which a recipe can allow with a reason. */
  readonly isWaivable?: boolean;
}

export interface SourceFile {
  /** As shown to the user: relative to the project, with forward slashes. */
  readonly path: string;
  readonly text: string;
}

/** A stretch of a source file. */
export interface Place {
  readonly file: SourceFile;
  readonly offset: number;
  readonly length: number;
}

export interface Diagnostic {
  severity: Severity;
  code: string;
  message: string;
  /** How to fix it. */
  hint?: string;
  /** Who else is affected, such as the job that inherits the value. */
  note?: string;
  file: string;
  /** Line and column count from 1. A problem with a whole file is at 1:1. */
  line: number;
  column: number;
  length: number;
  /** The text of that line. */
  source?: string;
}

type Definition = readonly [Severity, summary: string, "waivable"?];

export function defineCodes<Id extends string>(
  table: Record<Id, Definition>,
): Record<Id, Code> {
  const entries = Object.entries<Definition>(table).map(
    ([id, [severity, summary, waivable]]) => [
      id,
      { id, severity, summary, ...(waivable && { isWaivable: true }) },
    ],
  );
  return Object.fromEntries(entries) as Record<Id, Code>;
}

/** `where` is a place, or the path of a file that is at fault as a whole. */
export function diagnose(
  code: Code,
  where: Place | string,
  message: string,
  hint?: string,
): Diagnostic {
  return {
    severity: code.severity,
    code: code.id,
    message,
    ...(hint === undefined ? {} : { hint }),
    ...(typeof where === "string"
      ? { file: where, line: 1, column: 1, length: 0 }
      : locate(where)),
  };
}

export function hasErrors(diagnostics: readonly Diagnostic[]): boolean {
  return diagnostics.some(({ severity }) => severity === "error");
}

/** Thrown by work that cannot go on. The command line prints the diagnostics and exits 1. */
export class DiagnosticError extends Error {
  readonly diagnostics: readonly Diagnostic[];

  constructor(...diagnostics: Diagnostic[]) {
    super(diagnostics.map((d) => `${d.file}: ${d.message}`).join("\n"));
    this.name = "DiagnosticError";
    this.diagnostics = diagnostics;
  }
}

export function refuse(...fault: Parameters<typeof diagnose>): never {
  throw new DiagnosticError(diagnose(...fault));
}

const lineStartsOf = new WeakMap<SourceFile, number[]>();

function locate({
  file,
  offset,
  length,
}: Place): Pick<Diagnostic, "file" | "line" | "column" | "length" | "source"> {
  let starts = lineStartsOf.get(file);
  if (!starts) {
    starts = [0, ...[...file.text.matchAll(/\n/g)].map((m) => m.index + 1)];
    lineStartsOf.set(file, starts);
  }
  const index = starts.findLastIndex((start) => start <= offset);
  const start = starts[index] ?? 0;
  const end = (starts[index + 1] ?? file.text.length + 1) - 1;
  return {
    file: file.path,
    line: index + 1,
    column: offset - start + 1,
    length: Math.min(length, end - offset),
    source: file.text.slice(start, end),
  };
}
