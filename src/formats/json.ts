import { displayWidth } from "./plain.js";

export type Json =
  string | number | boolean | null | Json[] | { [key: string]: Json };

export type JsonMap = { [key: string]: Json };

export function isJsonMap(value: unknown): value is JsonMap {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

const WIDTH = 80;
// A list over several lines, each of which is one whole item: its indent, key, items and comma.
const OPEN_LIST =
  /(?<=^|\n)( *)((?:"[^\n]*": )?)\[\n((?:\1  [^\n]*[^\n[{]\n)+)\1\](,?)/g;

/** JSON laid out as Prettier leaves it: objects open, short lists on one line. */
export function jsonText(value: unknown): string {
  let text = JSON.stringify(value, null, 2);
  let previous: string;
  // A list of lists can close up only after its items have.
  do {
    previous = text;
    text = text.replaceAll(OPEN_LIST, layOutList);
  } while (text !== previous && /\[\n *\[/.test(text));
  return `${text}\n`;
}

function layOutList(
  whole: string,
  indent: string,
  key: string,
  lines: string,
  comma: string,
): string {
  const inner = `${indent}  `;
  const items = lines.slice(inner.length, -1).split(`,\n${inner}`);
  const flat = `${indent}${key}[${items.join(", ")}]${comma}`;
  if (
    flat.length <= 2 * WIDTH &&
    displayWidth(flat) <= WIDTH &&
    !isTable(items)
  )
    return flat;
  if (!items.every((item) => /^-?\d/.test(item))) return whole;
  const filled = fill(items.join(", ").split(", "), WIDTH - inner.length);
  return `${indent}${key}[\n${inner}${filled.join(`,\n${inner}`)}\n${indent}]${comma}`;
}

// Prettier keeps several lists of several items open, however short they are.
function isTable(items: string[]): boolean {
  const isRow = (item: string): boolean =>
    item.startsWith("[") && (JSON.parse(item) as unknown[]).length > 1;
  return items.length > 1 && items.every(isRow);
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
