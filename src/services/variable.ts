import type * as z from "zod";
import type { environment } from "../recipe/environment.js";
import { expanded, type Word } from "./word.js";

export type EnvironmentSettings = z.output<typeof environment>;

export interface Variable {
  readonly name: string;
  readonly value: Word;
  /** Whether a value from the image or the submitting shell wins. */
  readonly isDefault: boolean;
}

export function fixed(name: string, value: Word): Variable {
  return { name, value, isDefault: false };
}

export function variablesOf(env: EnvironmentSettings = {}): Variable[] {
  return Object.entries(env).map(([name, value]) =>
    fixed(name, typeof value === "string" ? value : expanded(value.expand)),
  );
}

/** Of two with one name, the later counts. */
export function layered(...layers: (readonly Variable[])[]): Variable[] {
  return [...new Map(layers.flat().map((v) => [v.name, v])).values()];
}
