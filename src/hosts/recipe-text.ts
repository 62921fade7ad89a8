// The text of the recipes that `import compose` and `observe` write.
import type { ScalarTag } from "yaml";
import { GIB, MIB } from "../recipe/scalars.js";
import { yamlText } from "../formats/yaml.js";

/** Marks a stack's folder as a guess, which `observe --adopt` may replace. */
export const ASSUMED = "# assumed; `observe --adopt` asks the host";

/** YAML to print as it is. */
export class Verbatim {
  readonly text: string;

  constructor(text: string) {
    this.text = text;
  }
}

const oneLine: ScalarTag = {
  tag: "!one-line",
  default: true,
  identify: (value) => value instanceof Verbatim || isIndexList(value),
  resolve: (text) => text,
  stringify: ({ value }) =>
    isIndexList(value) ? indexListText(value) : (value as Verbatim).text,
};

export function recipeText(heading: string, settings: object): string {
  return `# ${heading}\n${yamlText(settings, [oneLine])}`;
}

export function indexListText(indices: readonly number[]): string {
  return `[${indices.join(", ")}]`;
}

/** Exactly these bytes, as a recipe takes them: `5.5 GiB`, `3840 MiB` or a plain number. */
export function sizeText(bytes: number): string | number {
  if (bytes > 0 && bytes % (GIB / 4) === 0) return `${bytes / GIB} GiB`;
  return bytes % MIB === 0 ? mibText(bytes) : bytes;
}

/** As `nvidia-smi` counts, rounded up. */
export function mibText(bytes: number): string {
  return `${Math.ceil(bytes / MIB)} MiB`;
}

// Sixteen fit on a line at any depth that a recipe has.
function isIndexList(value: unknown): value is number[] {
  return (
    Array.isArray(value) && value.length <= 16 && value.every(Number.isInteger)
  );
}
