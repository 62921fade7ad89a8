import type { Focus } from "../../recipe/recipe.js";
import type { Path } from "../../recipe/tree.js";
import type { Fault } from "./fault.js";
import type { Resolution } from "./names.js";

/** One place in `args` or `extra-args` that sets a flag. */
export interface Mention {
  readonly flag: Resolution;
  /** The flag with its dashes, up to any dot. */
  readonly spelling: string;
  /** The dotted JSON keys that follow, such as `.mode`; else empty. */
  readonly tail: string;
  readonly value: string | boolean | string[];
  readonly argv: string[];
  readonly path: Path;
  /** Where the flag's name stands. */
  readonly focus: Focus;
  /** What is wrong with the number or shape of its values. */
  readonly fault?: Fault;
}

export function splitTail(typed: string): [name: string, tail: string] {
  const dot = typed.indexOf(".");
  return dot < 0 ? [typed, ""] : [typed.slice(0, dot), typed.slice(dot)];
}

/** A flag and its values as words. vLLM would take a lone value such as `-x` or `-0.5` for a flag. */
export function wordsFor(flag: string, values: readonly string[]): string[] {
  const [only = ""] = values;
  return values.length === 1 && /^-(?!\d+$)/.test(only)
    ? [`${flag}=${only}`]
    : [flag, ...values];
}
