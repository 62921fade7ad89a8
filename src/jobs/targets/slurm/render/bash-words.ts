// The plan's words, variables and options as bash.
import { bashString, bashWord } from "../../../../formats/bash.js";
import { remembered } from "../../../../formats/remembered.js";
import type { Variable } from "../../../../services/variable.js";
import {
  wordText,
  type Blank,
  type FlagWords,
  type Word,
} from "../../../../services/word.js";

const LINE_WIDTH = 110;

// What means itself between double quotes, and inside `${NAME:-...}`.
const HARMLESS = /^[\w/.,:+%@= -]*$/;

const plainWord = remembered(bashWord, (text) => text);

function wordBash(word: Word): string {
  if (typeof word === "string") return plainWord(word);
  if (word.every((part) => typeof part === "object" && "part" in part))
    return plainWord(wordText(word));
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
  if ("port" in blank) return `\${port[${blank.port}]}`;
  if ("part" in blank) return wordText([blank]);
  if ("node" in blank) {
    return blank.node === "own" ? "${NODE_IP}" : `\${node_ips[${blank.node}]}`;
  }
  const name = blank.shown ? blank.variable : keptName(blank.variable);
  const [, operator = "-", text = ""] =
    /^(:?.)(.*)$/s.exec(blank.fallback ?? "") ?? [];
  const quoted = HARMLESS.test(text)
    ? text
    : `"${text.replaceAll(/["`\\]/g, "\\$&")}"`;
  return `\${${name}${operator}${quoted}}`;
}

/**
 * The scripts' own variables are in lower case, and could hide one that a recipe expands.
 * So the first script to run keeps such a variable under another name.
 */
export function keptName(name: string): string {
  return /^[a-z]/.test(name) && !name.endsWith("_proxy")
    ? `RIGSMITH_KEPT_${name}`
    : name;
}

/** The lines that do so, for the top of a script. */
export function keepBash(names: readonly string[]): string {
  return names
    .filter((name) => keptName(name) !== name)
    .map(
      (name) =>
        `[[ -v ${keptName(name)} || ! -v ${name} ]] || export ${keptName(name)}=$${name}\n`,
    )
    .join("");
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
  if (items.length < 2) return `(${items.join("")})`;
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

export function functionBash(name: string, lines: readonly string[]): string {
  const [only = "true"] = lines;
  return lines.length < 2 && !only.includes("\n")
    ? `${name}() { ${only}; }`
    : `${name}() {\n  ${lines.join("\n  ")}\n}`;
}

/** As many items to a line as fit. */
export function filled(items: readonly string[]): string[] {
  const lines: string[] = [];
  for (const item of items) {
    const last = lines.at(-1);
    const fits = last !== undefined && last.length + item.length < LINE_WIDTH;
    lines.push(fits ? `${lines.pop()} ${item}` : item);
  }
  return lines;
}
