import { visible } from "../formats/plain.js";
import type { Diagnostic } from "./diagnostic.js";

const EXCERPT_WIDTH = 120;
const ANSI = { bold: 1, error: 31, warning: 33, dim: 2, help: 36 };

/** Compiler-style text: the place and cause, the line with a marker, then the fix. */
export function formatText(
  diagnostics: readonly Diagnostic[],
  colour = false,
): string {
  const paint = (style: keyof typeof ANSI, text: string): string =>
    colour ? `\u001b[${ANSI[style]}m${text}\u001b[0m` : text;

  return diagnostics
    .map((d) => {
      const place = paint("bold", `${visible(d.file)}:${d.line}:${d.column}:`);
      const label = paint(d.severity, `${d.severity}[${d.code}]:`);
      const lines = [`${place} ${label} ${visible(d.message)}`];
      const margin = " ".repeat(String(d.line).length + 2);
      if (d.source !== undefined) {
        const { text, marker } = excerpt(d.source, d.column, d.length);
        lines.push(
          `${paint("dim", ` ${d.line} |`)} ${text}`,
          `${paint("dim", `${margin}|`)} ${paint(d.severity, marker)}`,
        );
      }
      if (d.note) lines.push(`${margin}= note: ${visible(d.note)}`);
      if (d.hint) {
        lines.push(`${margin}= ${paint("help", "help:")} ${visible(d.hint)}`);
      }
      return `${lines.join("\n")}\n\n`;
    })
    .join("");
}

export function formatJson(diagnostics: readonly Diagnostic[]): string {
  return `${JSON.stringify(diagnostics, null, 2)}\n`;
}

/** Workflow commands, which GitHub shows on the lines of a pull request. */
export function formatGithub(diagnostics: readonly Diagnostic[]): string {
  return diagnostics
    .map((d) => {
      const file = d.file.replaceAll(/[%\r\n:,]/g, encodeURIComponent);
      const text = [d.message, d.note, d.hint]
        .filter(Boolean)
        .join("\n")
        .replaceAll(/[%\r\n]/g, encodeURIComponent);
      return `::${d.severity} file=${file},line=${d.line},col=${d.column},title=${d.code}::${text}\n`;
    })
    .join("");
}

/** The part of a line around the fault, and the carets under it. */
function excerpt(
  source: string,
  column: number,
  length: number,
): { text: string; marker: string } {
  const at = column - 1;
  const start = at > EXCERPT_WIDTH - 20 ? at - 40 : 0;
  const end = start + EXCERPT_WIDTH;
  const before = (start > 0 ? "…" : "") + visible(source.slice(start, at));
  const rest = visible(source.slice(at, end));
  return {
    text: before + rest + (source.length > end ? "…" : ""),
    marker:
      " ".repeat(before.length) +
      "^".repeat(Math.max(1, Math.min(length, rest.length))),
  };
}
