import type { JsonMap } from "../../formats/json.js";
import { flagOf, readText, type Setting } from "../flags/flag.js";
import { jsonFlag } from "../flags/json-flag.js";

/** Each flag, with the key of `speculative-config` that it stands for. */
export const SPECULATION_FLAGS = [
  ["spec-method", "method"],
  ["spec-model", "model"],
  ["spec-tokens", "num_speculative_tokens"],
] as const;

/** `speculative-config` as vLLM reads it: with the flags that stand for its keys, and `_` for `-`. */
export function speculationKeys(
  flags: readonly Setting[],
): JsonMap | undefined {
  const entries = [
    ...Object.entries(jsonFlag(flags, "speculative-config") ?? {}),
    ...SPECULATION_FLAGS.map(
      ([name, key]) => [key, readText(flagOf(flags, name)) ?? null] as const,
    ),
  ].filter(([, value]) => value !== null);
  if (entries.length === 0) return undefined;
  return Object.fromEntries(
    entries.map(([key, value]) => [key.replaceAll("-", "_"), value]),
  );
}
