// Writes a recipe as a person would: on one line what fits there, and as Prettier leaves it.
import { displayWidth } from "../../formats/plain.js";
import { yamlString } from "../../formats/yaml.js";

export type Data = string | number | boolean | Data[] | DataMap;

/** Keys whose value is undefined are left out. */
export interface DataMap {
  readonly [key: string]: Data | undefined;
}

const WIDTH = 80;
const INDENT = "  ";

/** A map that is written once under an anchor, and the maps that merge it. */
export interface Anchor {
  readonly name: string;
  readonly map: DataMap;
  readonly mergedInto: readonly DataMap[];
}

export function unlessEmpty(map: DataMap): DataMap | undefined {
  return entriesOf(map).length > 0 ? map : undefined;
}

/** A comment, then the groups of keys with an empty line between them. */
export function recipeText(
  comment: readonly string[],
  groups: readonly DataMap[],
  anchor?: Anchor,
): string {
  const paragraphs = groups
    .map((group) => blockLines(group, "", anchor).join("\n"))
    .filter(Boolean);
  const header = comment.map((line) => `# ${line}\n`).join("");
  return `${header}${paragraphs.join("\n\n")}\n`;
}

function entriesOf(map: DataMap): [string, Data][] {
  return Object.entries(map).filter(
    (entry): entry is [string, Data] => entry[1] !== undefined,
  );
}

function blockLines(map: DataMap, indent: string, anchor?: Anchor): string[] {
  const inner = indent + INDENT;
  return entriesOf(map).flatMap(([key, value]) => {
    const head = `${indent}${yamlString(key)}:`;
    if (typeof value !== "object") return `${head} ${scalarText(value)}`;
    const line = `${head} ${flowText(value)}`;
    const fits = displayWidth(line) <= WIDTH || Object.keys(value).length === 0;
    if (Array.isArray(value)) {
      const items = value.map((item) => `${inner}- ${flowText(item)}`);
      return fits ? line : [head, ...items];
    }
    const below = blockLines(value, inner, anchor);
    if (value === anchor?.map) return [`${head} &${anchor.name}`, ...below];
    if (anchor?.mergedInto.includes(value)) {
      return [head, `${inner}<<: *${anchor.name}`, ...below];
    }
    const isLeaf = entriesOf(value).every(
      ([, item]) => typeof item !== "object" || Array.isArray(item),
    );
    return fits && isLeaf ? line : [head, ...below];
  });
}

function scalarText(value: string | number | boolean): string {
  return typeof value === "string" ? yamlString(value) : String(value);
}

function flowText(value: Data): string {
  if (Array.isArray(value)) return `[${value.map(flowText).join(", ")}]`;
  if (typeof value === "object") {
    const members = entriesOf(value).map(
      ([key, item]) => `${flowText(key)}: ${flowText(item)}`,
    );
    return members.length > 0 ? `{ ${members.join(", ")} }` : "{}";
  }
  const text = scalarText(value);
  // Between brackets, these would end a plain value.
  return text === value && /[,:?[\]{}]/.test(text)
    ? JSON.stringify(text)
    : text;
}
