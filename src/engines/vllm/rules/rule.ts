import type { Severity } from "../../../diagnostics/diagnostic.js";
import type { ResolvedSettings } from "../settings.js";

export interface Finding {
  /** A flag, a variable, or one of `tp`, `pp` and `expertParallel`. */
  readonly at: string;
  readonly message: string;
  readonly hint: string;
  /** Set where the recipe does not say enough to be sure, which makes an error a warning. */
  readonly isDoubtful?: boolean;
}

/** What is left of a condition that does not hold. */
type Nothing = undefined | null | false | 0 | "";

/** How a message names a setting, or what is left where that is not in use. */
export type Words = string | Exclude<Nothing, "">;

/** One thing that vLLM refuses, or quietly changes. Its key in a list of rules is its diagnostic code. */
export interface Rule {
  readonly summary: string;
  /** Default: `error`. */
  readonly severity?: Severity;
  /** The first and last release, of those that were read, in which it holds. */
  readonly since?: number;
  readonly until?: number;
  readonly find: (engine: ResolvedSettings) => Found;
}

export type Found = Finding | Nothing | readonly Found[];

export type Rules = Record<string, Rule>;

/** A setting that does not work without another. */
export function needs(at: string, what: string, other: string): Finding {
  return {
    at,
    message: `${what} needs ${other}`,
    hint: `set ${other}, or remove ${what}`,
  };
}

/** Two settings that do not work together. */
export function clash(at: string, what: string, other: string): Finding {
  return {
    at,
    message: `vLLM cannot use ${what} together with ${other}`,
    hint: "remove one of them",
  };
}

/** The words for each setting that a feature lacks, and for each that it cannot go with. */
export interface Terms {
  readonly needs?: readonly Words[];
  readonly excludes?: readonly Words[];
}

/** A feature that is in use, held to its terms. */
export function feature(at: string, what: string, terms: Terms): Finding[] {
  return [
    ...(terms.needs ?? []).flatMap((other) =>
      other ? needs(at, what, other) : [],
    ),
    ...(terms.excludes ?? []).flatMap((other) =>
      other ? clash(at, what, other) : [],
    ),
  ];
}

/** The fix for a size that `tp` does not split: the largest smaller one that does. */
export function betterTp(tp: number, works: (tp: number) => boolean): string {
  const sizes = [16, 8, 4, 2, 1].filter((size) => size < tp && works(size));
  return `use tp ${sizes[0] ?? 1}`;
}
