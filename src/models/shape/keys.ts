import { isJsonMap } from "../../formats/json.js";
import type { Settings } from "../layout.js";
import type { Family } from "./types.js";

/** A configuration that cannot be made a shape. Its message reads on from "the model's configuration". */
export class Unreadable extends Error {}

/** Reads one section of a `config.json`. Each method takes the first of its keys that is set. */
export class Keys {
  readonly #settings: Settings;

  constructor(settings: unknown, defaults: Settings = {}) {
    this.#settings = { ...defaults, ...(isJsonMap(settings) ? settings : {}) };
  }

  value(...keys: string[]): unknown {
    return keys
      .map((key) => this.#settings[key] ?? undefined)
      .find((value) => value !== undefined);
  }

  with(settings: Settings): Keys {
    return new Keys(settings, this.#settings);
  }

  section(...keys: string[]): Keys {
    return new Keys(this.value(...keys));
  }

  list(...keys: string[]): unknown[] | undefined {
    const value = this.value(...keys);
    return Array.isArray(value) ? value : undefined;
  }

  /** 0 where none is set. */
  optional(...keys: string[]): number {
    const value = this.value(...keys) ?? 0;
    const size = typeof value === "string" ? Number(value) : value;
    if (typeof size === "number" && Number.isFinite(size) && size >= 0)
      return size;
    const key = keys.find((name) => this.value(name) !== undefined);
    throw new Unreadable(`has a \`${key}\` that is not a size`);
  }

  size(...keys: string[]): number {
    const size = this.optional(...keys);
    if (size === 0) throw new Unreadable(`has no \`${keys[0]}\``);
    return size;
  }
}

/** What each layer is built from. */
export interface Builder {
  readonly keys: Keys;
  /** The family's name. */
  readonly type: string;
  readonly family: Family;
  readonly hidden: number;
  readonly layers: number;
  /** One rank's share of a size. Fewer heads than ranks are copied. */
  readonly share: (size: number) => number;
}
