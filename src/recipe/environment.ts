// Environments, as jobs and seats both write them.
import * as z from "zod";
import { VARIABLE_RULE, anyText, mapOf, matching } from "./fields.js";

export const expandable = z.strictObject({
  expand: matching(
    /^(?![^]*\$\{[^}]*$)\s*\S/,
    "text in which each `${` has its `}`",
  ).describe(
    "Text in which `${NAME}` or `${NAME:-default}` is filled in at run time. A variable with no default must be set and not empty.",
  ),
});

export const environment = mapOf(z.union([anyText, expandable]), VARIABLE_RULE);

export type Expandable = string | { readonly expand: string };

/** `${NAME}`, alone or with one of the shell's operators, as in `${NAME:-default}`. */
export const REFERENCE = /\$\{([A-Za-z_]\w*)(:?[-+?][^{}$]*)?\}/g;

/** The flag reader hands a map on as JSON. */
export function expandableOf(word: string): Expandable {
  const quoted =
    /^\{\s*"expand"\s*:\s*("(?:[^"\\\p{Cc}]|\\["\\/bfnrt]|\\u[\da-f]{4})*")\s*\}$/u.exec(
      word,
    )?.[1];
  return quoted ? { expand: JSON.parse(quoted) as string } : word;
}

/** Undefined for a word that is literal. */
export function expandText(word: string): string | undefined {
  const value = expandableOf(word);
  return typeof value === "string" ? undefined : value.expand;
}

/** A word's text, with any `${NAME}` of its `expand` still in it. */
export function writtenText(word: string): string {
  return expandText(word) ?? word;
}
