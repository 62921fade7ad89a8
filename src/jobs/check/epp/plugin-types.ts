import { versionRank } from "../../../vllm/version.js";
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
  /** Needs `--allow-experimental-plugins`. */
  readonly experimental?: boolean;
}

export interface RouterRelease {
  /** Whether it is later than v0.9.0. */
  readonly isLater: boolean;
  readonly types: ReadonlyMap<string, PluginType>;
}

type Table = Record<string, PluginType>;

const releases = new Map<boolean, RouterRelease>();

/** v0.9.0 for it and older versions; else the router's main branch as of August 2026. */
export function routerRelease(version: string): RouterRelease {
  const isLater = versionRank(version) >= versionRank("0.10");
  let release = releases.get(isLater);
  if (!release) {
    const tables = JSON.parse(data) as Record<"v0.9.0" | "changedLater", Table>;
    const types = { ...tables["v0.9.0"], ...(isLater && tables.changedLater) };
    release = { isLater, types: new Map(Object.entries(types)) };
    releases.set(isLater, release);
  }
  return release;
}
