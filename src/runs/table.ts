// A table of plain text, as the terminal, Markdown and the page all take it.
import type { Curve } from "./report.js";

export interface Column {
  readonly name: string;
  readonly unit?: string;
  /** Text is set to the left, numbers to the right. */
  readonly isText?: boolean;
  // The rest is for the terminal.
  /** Two lines of plain words, in place of the name and the unit. */
  readonly heading?: readonly [string, string];
  /** Where its cells go if the table is too wide: to a line above the rows that share them, below their row, or away. */
  readonly ifNarrow?: readonly [
    place: "above" | "below" | "away",
    turn: number,
  ];
  /** A cell is `word: reason`, and a long reason goes below its row. */
  readonly hasReason?: boolean;
}

export interface Table {
  readonly title: string;
  readonly columns: readonly Column[];
  readonly rows: readonly Row[];
  /** How to read it. */
  readonly note?: string;
}

export interface Row {
  readonly cells: readonly string[];
  /** Lines that are too long for a cell. */
  readonly details?: readonly string[];
  /** A last line that is never wrapped, so that it can be copied. */
  readonly command?: string;
  // The rest is for the page.
  /** It is shown while one of these is. */
  readonly curves?: readonly Curve[];
  /** The numbers behind the cells, unrounded. */
  readonly values?: readonly (number | null | undefined)[];
  /** A class of the page's style. */
  readonly look?: string;
  /** For the cells that hold a change: how much better it is, in per cent. */
  readonly gains?: readonly (number | undefined)[];
  readonly logTail?: string;
}

export function textColumn(name: string): Column {
  return { name, isText: true };
}

/** For text that may be long. The last of a table's gives way first. */
export function longColumns(...names: string[]): Column[] {
  return names.map((name, index) => ({
    ...textColumn(name),
    ifNarrow: ["below", 4 - index / names.length],
  }));
}

export function reasonColumn(name: string): Column {
  return { ...textColumn(name), hasReason: true };
}

/** A cell for the jobs that share a row, out of `all`. */
export function jobsText(names: readonly string[], all: number): string {
  if (all > 1 && names.length === all) return `all ${all}`;
  return names.length > 3
    ? `${names.slice(0, 2).join(", ")} and ${names.length - 2} more`
    : names.join(", ");
}

/** Four digits or so, and `-` for what was not measured. */
export function figureText(value: number | null | undefined): string {
  if (value === null || value === undefined) return "-";
  if (value >= 100) return value.toFixed(1);
  return value.toFixed(value >= 10 ? 2 : value >= 0.1 ? 3 : 4);
}

export function percentText(value: number | null): string {
  return value === null ? "-" : `${value.toFixed(1)}%`;
}
