// Breaks a line of `{ ... }` that an edit made too long, as Prettier would.
import { isCollection, isMap, isPair, type Pair, type ParsedNode } from "yaml";
import { displayWidth } from "../../formats/plain.js";
import type { Source } from "./source.js";

type Entry = Pair<ParsedNode, ParsedNode | null>;

const WIDTH = 80;

/** `trail` leads from the root to the new value. Braces that are not in Prettier's style are left alone. */
export function reflow(source: Source, trail: readonly ParsedNode[]): void {
  const depth = trail.findIndex(
    (step) =>
      isCollection(step) && step.flow && !textOf(source, step).includes("\n"),
  );
  const [parent, node] = [trail[depth - 1], trail[depth]];
  if (
    !node ||
    /\{[^\s}]/.test(textOf(source, node).replaceAll(/"[^"]*"|'[^']*'/g, ""))
  )
    return;
  const [start, end] = node.range;
  const comma = source.text[end] === "," ? 1 : 0;
  const pair = isMap(parent) && parent.items.find((p) => p.value === node);
  if (pair && !source.startsLine(start)) {
    const from = pair.key.range[0];
    const column = source.columnOf(from);
    const rest = source.text.slice(end, source.lineEnd(end));
    // With a comment after it, the opening brace stays on its key's line.
    if (rest.includes("#")) {
      const taken = source.columnOf(start) - column - 2 + comma;
      source.splice(start, end, layOut(source, node, column + 2, taken));
    } else source.splice(from, end, layOutPair(source, pair, column, comma));
  } else {
    source.splice(
      start,
      end,
      layOut(source, node, source.columnOf(start), comma),
    );
  }
}

function textOf({ text }: Source, { range }: ParsedNode): string {
  return text.slice(range[0], range[1]);
}

/** `taken` is what else is on the line, such as a comma. */
function layOut(
  source: Source,
  node: ParsedNode,
  column: number,
  taken: number,
): string {
  const flat = textOf(source, node);
  if (!isCollection(node) || node.items.length === 0) return flat;
  if (fits(flat, column + taken)) return flat;
  const indent = " ".repeat(column);
  const items = (node.items as (Entry | ParsedNode)[]).map((item) =>
    isPair(item)
      ? layOutPair(source, item, column + 2, 1)
      : layOut(source, item, column + 2, 1),
  );
  const lines = items.map((item) => `${indent}  ${item},\n`).join("");
  return `${flat[0]}\n${lines}${indent}${flat.at(-1)}`;
}

function layOutPair(
  source: Source,
  { key, value }: Entry,
  column: number,
  taken: number,
): string {
  const flat = source.text.slice(key.range[0], (value ?? key).range[1]);
  if (!isCollection(value) || fits(flat, column + taken)) return flat;
  const label = source.text.slice(key.range[0], value.range[0]).trimEnd();
  const below = layOut(source, value, column + 2, taken);
  return `${label}\n${" ".repeat(column + 2)}${below}`;
}

function fits(text: string, beside: number): boolean {
  return beside + displayWidth(text) <= WIDTH;
}
