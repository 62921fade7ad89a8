import { writtenText } from "../../recipe/environment.js";
import type { Focus } from "../../recipe/recipe.js";
import type { Path } from "../../recipe/tree.js";
import { readVllmSize } from "./numbers.js";

/** One flag of a program, however it was spelt. No two flags of a list have the same name. */
export interface Flag {
  /** In full, without dashes in front and without `no-`. */
  readonly name: string;
  /** Dotted keys are gathered into the JSON that vLLM makes of them. */
  readonly value: string | boolean | string[];
  /** The words to pass. None for `false` on a flag that has no negative form. */
  readonly argv: string[];
  readonly path: Path;
  readonly focus?: Focus;
  /** Set where the value was reported as faulty, so that no other check should trust it. */
  readonly refused?: boolean;
}

/** What a flag says, wherever it was written. */
export type Setting = Pick<Flag, "name" | "value" | "refused">;

export function flagOf<Found extends Setting>(
  flags: readonly Found[],
  name: string,
): Found | undefined {
  return flags.find((flag) => flag.name === name);
}

/** Undefined for an absent or faulty flag, and for Python's `None`. */
export function readText(flag: Setting | undefined): string | undefined {
  if (!flag || flag.refused || flag.value === "None") return undefined;
  return writtenText(String(flag.value));
}

/** The number in `4096`, `32k` or `22G`. Undefined for an absent or faulty flag, `auto` and `-1`. */
export function readTokenCount(flag: Setting | undefined): number | undefined {
  if (typeof flag?.value !== "string" || flag.refused) return undefined;
  const count = readVllmSize(flag.value);
  return count !== undefined && count >= 0 ? count : undefined;
}

export function hasDummyWeights(role: { flags: readonly Flag[] }): boolean {
  return flagOf(role.flags, "load-format")?.value === "dummy";
}
