import { displayWidth, visible } from "../formats/plain.js";
import type { Table } from "./table.js";

/** A wider cell pushes the rest of its own row aside, and widens no other. */
const WIDEST = 80;

export function tablesText(tables: readonly Table[]): string {
  return tables.map(tableText).join("\n");
}

function tableText({ title, columns, rows, note }: Table): string {
  const units = columns.map(({ unit }) => unit ?? "");
  const lines = [
    columns.map(({ name }) => name),
    ...(units.some(Boolean) ? [units] : []),
    ...rows.map(({ cells }) => cells.map(visible)),
  ];
  const widths = columns.map((_, index) =>
    lines
      .map((line) => displayWidth(line[index] ?? ""))
      .reduce(
        (most, width) => (width > WIDEST ? most : Math.max(most, width)),
        0,
      ),
  );
  const padded = (cell: string, index: number): string => {
    const gap = " ".repeat(
      Math.max(0, (widths[index] ?? 0) - displayWidth(cell)),
    );
    return columns[index]?.isText ? cell + gap : gap + cell;
  };
  const body = lines.flatMap((line, index) => [
    line.map(padded).join("  ").trimEnd(),
    ...(rows[index - lines.length + rows.length]?.details ?? []).map(
      (detail) => `  ${visible(detail)}`,
    ),
  ]);
  return `${title}:\n${body.join("\n")}\n${note ? `${note}\n` : ""}`;
}
