import { visible } from "./plain.js";

export type Cell = string | number | boolean | null;

/** A spreadsheet runs a cell that starts like a formula, even in quotes. Some also split cells at `;`. */
export const FORMULA = /(?<=^|;)(?=[\s"]*[=+\-@＝＋－＠])/g;

export function csvText(rows: readonly (readonly Cell[])[]): string {
  return rows.map((row) => `${row.map(csvCell).join(",")}\n`).join("");
}

function csvCell(cell: Cell): string {
  if (typeof cell !== "string") return String(cell ?? "");
  const text = visible(cell).replaceAll(FORMULA, "'");
  return /[",;]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}
