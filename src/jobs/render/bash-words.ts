// The plan's words, variables and options as bash.
import { bashString, bashWord } from "../../formats/bash.js";
import type { Variable } from "../plan/types.js";
import type { Blank, FlagWords, Word } from "../plan/word.js";

// What means itself between double quotes, and inside `${NAME:-...}`.
const HARMLESS = /^[\w/.,:+%@= -]*$/;

function wordBash(word: Word): string {
  if (typeof word === "string") return bashWord(word);
  const inQuotes = word.map((part) => {
    if (typeof part !== "string") return blankBash(part);
    return HARMLESS.test(part)
      ? part
      : `"${bashString(part).replace(/^'/, "$$'")}"`;
  });
  return `"${inQuotes.join("")}"`.replace(/^""(?=.)/, "");
}

/** For the right side of an assignment. */
export function valueBash(word: Word): string {
  return typeof word === "string" ? bashString(word) : wordBash(word);
}

function blankBash(blank: Blank): string {
  return "node" in blank
    ? `\${node_ips[${blank.node}]}`
    : `\${${blank.variable}-}`;
}

export function flagBash(flag: FlagWords): string {
  return flag.map(wordBash).join(" ");
}

/** One `NAME=value` word for `env`. */
export function variableBash({ name, value, isDefault }: Variable): string {
  if (isDefault) {
    const parts = typeof value === "string" ? [value] : value;
    return `"${name}=\${${name}:-${wordBash(parts).slice(1, -1)}}"`;
  }
  return wordBash(
    typeof value === "string" ? `${name}=${value}` : [`${name}=`, ...value],
  );
}

/** An array's brackets, with a line for each item. */
export function arrayBash(items: readonly string[], indent = ""): string {
  if (items.length === 0) return "()";
  return `(\n${indent}  ${items.join(`\n${indent}  `)}\n${indent})`;
}

/** Rows of words, padded into columns. */
export function columns(rows: readonly (readonly string[])[]): string[] {
  const widths: number[] = [];
  for (const row of rows) {
    row.forEach(
      (cell, i) => (widths[i] = Math.max(widths[i] ?? 0, cell.length)),
    );
  }
  return rows.map((row) =>
    row
      .map((cell, i) => cell.padEnd(widths[i] ?? 0))
      .join(" ")
      .trimEnd(),
  );
}
