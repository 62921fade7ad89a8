import { isJsonMap, type JsonMap } from "../../formats/json.js";
import { flagOf, type Setting } from "./flag.js";
import { parseJson } from "./json-values.js";

/** The map that a flag holds. Undefined for one that is absent or faulty. */
export function jsonFlag(
  flags: readonly Setting[],
  name: string,
): JsonMap | undefined {
  const flag = flagOf(flags, name);
  const value =
    flag && !flag.refused ? parseJson(String(flag.value)) : undefined;
  return isJsonMap(value) ? value : undefined;
}
