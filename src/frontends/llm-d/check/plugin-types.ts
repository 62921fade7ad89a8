import { isJsonMap, type Json, type JsonMap } from "../../../formats/json.js";
import type { RouterRelease } from "../release.js";
import data from "./plugin-types.json?raw";

/**
 * What a value must be. A list holds the shape of its items, and a map those of its keys. Text is
 * a type with any bounds (`number above 0 max 1`), choices (`http|https`), or a reference to a
 * plugin of some kind (`@decider`).
 */
export type Shape =
  string | readonly [Shape] | { readonly [key: string]: Shape };

export interface PluginType {
  /** What it can stand for in a reference: `filter`, `scorer`, `parser`... */
  readonly kinds: readonly string[];
  /** Absent where the plugin never reads its parameters. */
  readonly parameters?: Readonly<Record<string, Shape>>;
  readonly required?: readonly string[];
  /** A type whose data it reads, and that EPP does not add by itself. */
  readonly needs?: string;
  /** Needs `--allow-experimental-plugins`. */
  readonly experimental?: boolean;
}

export type PluginTypes = ReadonlyMap<string, PluginType>;

const tables = new Map<string, PluginTypes>();

/** The data holds the first release whole, and each later one as a JSON merge patch of the one before. */
export function pluginTypes({ checkedAs }: RouterRelease): PluginTypes {
  let table = tables.get(checkedAs);
  if (!table) {
    let types: Json = {};
    for (const [name, patch] of Object.entries(JSON.parse(data) as JsonMap)) {
      types = patched(types, patch);
      if (name === checkedAs) break;
    }
    table = new Map(Object.entries(types as object));
    tables.set(checkedAs, table);
  }
  return table;
}

function patched(base: Json | undefined, patch: Json): Json {
  if (!isJsonMap(base) || !isJsonMap(patch)) return patch;
  const merged = { ...base };
  for (const [key, value] of Object.entries(patch)) {
    if (value === null) delete merged[key];
    else merged[key] = patched(base[key], value);
  }
  return merged;
}
