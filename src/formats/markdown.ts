import { markdownTable as alignedTable } from "markdown-table";
import { displayWidth, visible } from "./plain.js";

/** Users' text as inline code, where no Markdown or HTML in it has any effect. */
export function markdownCode(text: string): string {
  const shown = visible(text.trim() === "" ? `"${text}"` : text);
  const runs = new Set(shown.match(/`+/g));
  let fence = "`";
  while (runs.has(fence)) fence += "`";
  const pad = /^`|`$|^ .* $/.test(shown) ? " " : "";
  return fence + pad + shown + pad + fence;
}

export function markdownBlock(language: string, text: string): string {
  let fence = "```";
  while (text.includes(fence)) fence += "`";
  return `${fence}${language}\n${text}\n${fence}`;
}

/** Cells are Markdown: pass users' text through `markdownCode`. */
export function markdownTable(
  header: readonly string[],
  rows: readonly (readonly string[])[],
): string {
  const cells = [header, ...rows].map((row) => row.map(escapeCell));
  return alignedTable(cells, { stringLength: displayWidth });
}

// A backslash before a bar would undo the bar's escape, so it is doubled first.
function escapeCell(cell: string): string {
  return cell.includes("|") ? cell.replaceAll(/(\\*)\|/g, "$1$1\\|") : cell;
}

/** Names with users' text, on one line. */
export function markdownPairs(pairs: Record<string, string>): string {
  return Object.entries(pairs)
    .map(
      ([name, text]) => `${markdownCode(name)}: ${markdownCode(text.trim())}`,
    )
    .join("; ");
}
