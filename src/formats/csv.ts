import { visible } from "./plain.js";

export type Cell = string | number | boolean | null;

export function csvText(rows: readonly (readonly Cell[])[]): string {
  return rows.map((row) => `${row.map(csvCell).join(",")}\n`).join("");
}

function csvCell(cell: Cell): string {
  if (typeof cell !== "string") return String(cell ?? "");
  // A spreadsheet runs a cell that starts like a formula, even in quotes. Some also split cells at `;`.
  const text = visible(cell).replaceAll(
    /(?<=^|;)(?=[\s"]*[=+\-@＝＋－＠])/g,
    "'",
  );
  return /[",;]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}
