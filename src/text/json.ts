import { displayWidth } from "./plain.js";

export type Json =
  string | number | boolean | null | Json[] | { [key: string]: Json };

const WIDTH = 80;

/** JSON laid out as Prettier leaves it: objects open, short lists on one line. */
export function jsonText(value: unknown): string {
  return `${layOut(value, "", 0)}\n`;
}

/** `taken` is what else stands on the value's line: its key and a comma. */
function layOut(value: unknown, indent: string, taken: number): string {
  if (typeof value !== "object" || value === null) {
    return JSON.stringify(value) ?? "null";
  }
  if (Array.isArray(value)) return layOutList(value, indent, taken);

  const inner = `${indent}  `;
  const entries = Object.entries(value).filter(([, v]) => v !== undefined);
  const lines = entries.map(([key, item], index) => {
    const label = `${JSON.stringify(key)}: `;
    const comma = index < entries.length - 1 ? 1 : 0;
    const beside = Array.isArray(item) ? displayWidth(label) + comma : 0;
    return inner + label + layOut(item, inner, beside);
  });
  return lines.length === 0 ? "{}" : `{\n${lines.join(",\n")}\n${indent}}`;
}

function layOutList(list: unknown[], indent: string, taken: number): string {
  if (list.length === 0) return "[]";
  const inner = `${indent}  `;
  const items = list.map((item, index) =>
    layOut(item, inner, index < list.length - 1 ? 1 : 0),
  );
  const isTable =
    list.length > 1 &&
    list.every((row) => Array.isArray(row) && row.length > 1);
  if (
    !isTable &&
    items.length < WIDTH &&
    !items.some((i) => i.includes("\n"))
  ) {
    const flat = `[${items.join(", ")}]`;
    if (indent.length + taken + displayWidth(flat) <= WIDTH) return flat;
  }
  const lines = list.every((item) => typeof item === "number")
    ? fill(items, WIDTH - inner.length)
    : items;
  return `[\n${inner}${lines.join(`,\n${inner}`)}\n${indent}]`;
}

function fill(numbers: string[], width: number): string[] {
  const lines: string[] = [];
  let line = "";
  for (const [index, number] of numbers.entries()) {
    const comma = index < numbers.length - 1 ? 1 : 0;
    if (line === "") line = number;
    else if (line.length + 2 + number.length + comma <= width) {
      line += `, ${number}`;
    } else {
      lines.push(line);
      line = number;
    }
  }
  return [...lines, line];
}
