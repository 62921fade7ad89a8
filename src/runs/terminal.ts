import { displayWidth, visible } from "../formats/plain.js";
import type { Report } from "./report.js";
import { tablesOf, type Table } from "./tables.js";

export function reportText(report: Report): string {
  return tablesOf(report).map(tableText).join("\n");
}

function tableText({ title, columns, rows }: Table): string {
  const units = columns.map(({ unit }) => unit ?? "");
  const lines = [
    columns.map(({ name }) => name),
    ...(units.some(Boolean) ? [units] : []),
    ...rows.map(({ cells }) => cells.map(visible)),
  ];
  const widths = columns.map((_, index) =>
    lines.reduce((w, line) => Math.max(w, displayWidth(line[index] ?? "")), 0),
  );
  const padded = (cell: string, index: number): string => {
    const gap = " ".repeat((widths[index] ?? 0) - displayWidth(cell));
    return columns[index]?.isText ? cell + gap : gap + cell;
  };
  const body = lines.map((line) => line.map(padded).join("  ").trimEnd());
  return `${title}:\n${body.join("\n")}\n`;
}
