import { flagOf, type Flag } from "../flags/index.js";

/** The flags whose count may have a unit. */
export const TOKEN_FLAGS = [
  "context-length",
  "max-total-tokens",
  "max-prefill-tokens",
];

/** The number in `4096`, `32k`, `1M` or `32Ki`. Unlike vLLM, SGLang reads a unit as binary only with its `i`. */
export function readTokens(typed: string): number | undefined {
  const form = /^(?:\+?\d+(?:_\d+)*|\d+(?:\.\d+)?[kMGT]|\d+[KMGT]i)$/;
  const text = typed.trim().replaceAll("_", "");
  if (!form.test(typed.trim())) return undefined;
  const power =
    "kmgt".indexOf(/[a-z]/.exec(text.toLowerCase())?.[0] ?? " ") + 1;
  return Math.trunc(
    parseFloat(text) * (text.endsWith("i") ? 1024 : 1000) ** power,
  );
}

/** Undefined for a flag that is absent, faulty or negative. */
export function countOf(
  flags: readonly Flag[],
  name: string,
): number | undefined {
  const flag = flagOf(flags, name);
  return flag && !flag.refused ? readTokens(String(flag.value)) : undefined;
}
