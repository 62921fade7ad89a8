import type { JsonMap } from "../../formats/json.js";
import { flagOf, type Setting } from "../flags/flag.js";
import { jsonFlag } from "../flags/json-flag.js";

const KEY_OF_FLAG = {
  "spec-method": "method",
  "spec-model": "model",
  "spec-tokens": "num_speculative_tokens",
};

/** `speculative-config` as vLLM reads it: with the flags that stand for its keys, and `_` for `-`. */
export function speculationKeys(
  flags: readonly Setting[],
): JsonMap | undefined {
  const entries = [
    ...Object.entries(KEY_OF_FLAG).map(([name, key]) => {
      const flag = flagOf(flags, name);
      const isSet = flag && !flag.refused && flag.value !== "None";
      return [key, isSet ? String(flag.value) : null] as const;
    }),
    ...Object.entries(jsonFlag(flags, "speculative-config") ?? {}),
  ].filter(([, value]) => value !== null);
  if (entries.length === 0) return undefined;
  return Object.fromEntries(
    entries.map(([key, value]) => [key.replaceAll("-", "_"), value]),
  );
}
