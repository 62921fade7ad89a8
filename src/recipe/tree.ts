import type { Place } from "../diagnostics/diagnostic.js";

/** A YAML value that remembers where it was written, and a scalar's text exactly as typed. */
export type Tree = ScalarTree | ListTree | MapTree;

export interface ScalarTree {
  readonly kind: "scalar";
  readonly text: string;
  /** Quoted or in a block, so text whatever it looks like. */
  readonly quoted: boolean;
  readonly place: Place;
}

export interface ListTree {
  readonly kind: "list";
  readonly items: readonly Tree[];
  readonly place: Place;
}

export interface MapTree {
  readonly kind: "map";
  readonly entries: ReadonlyMap<string, Entry>;
  readonly place: Place;
}

export interface Entry {
  readonly keyPlace: Place;
  readonly value: Tree;
}

export type Path = readonly (string | number)[];

/** An unquoted number or boolean that would print differently from how it was typed: `010`, `1.10`, `yes`. */
export class Literal {
  readonly text: string;
  readonly value: number | boolean;

  constructor(text: string, value: number | boolean) {
    this.text = text;
    this.value = value;
  }
}

const NULL = /^(?:~|null|Null|NULL|)$/;
const BOOLEAN = /^(?:(true|yes)|false|no)$/i;
const NUMBER = /^[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?$/i;

export function isNull(tree: Tree): boolean {
  return tree.kind === "scalar" && !tree.quoted && NULL.test(tree.text);
}

export function childOf(tree: Tree, key: string | number): Tree | undefined {
  if (tree.kind === "map") return tree.entries.get(String(key))?.value;
  return tree.kind === "list" ? tree.items[Number(key)] : undefined;
}

export function treeAt(tree: Tree, path: Path): Tree | undefined {
  return path.reduce<Tree | undefined>((t, key) => t && childOf(t, key), tree);
}

/** Maps merge deeply; anything else replaces. A null stays, so that it can remove from later merges too. */
export function mergeTrees(base: MapTree, over: MapTree): MapTree {
  const entries = new Map(base.entries);
  for (const [key, entry] of over.entries) {
    const below = entries.get(key)?.value;
    entries.set(
      key,
      below?.kind === "map" && entry.value.kind === "map"
        ? { ...entry, value: mergeTrees(below, entry.value) }
        : entry,
    );
  }
  return { kind: "map", entries, place: over.place };
}

/** The map with only those of its keys that pass. */
export function filterKeys(
  tree: MapTree,
  keep: (key: string) => boolean,
): MapTree {
  const entries = new Map([...tree.entries].filter(([key]) => keep(key)));
  return { ...tree, entries };
}

/** The sections of `tree` that lead to a path, with nothing but `value` there. */
export function withOnly(tree: Tree, path: Path, value: Tree): MapTree {
  const key = String(path[0]);
  const entry = (tree.kind === "map" && tree.entries.get(key)) || undefined;
  const below =
    path.length > 1
      ? withOnly(entry?.value ?? tree, path.slice(1), value)
      : value;
  const keyPlace = entry?.keyPlace ?? tree.place;
  const entries = new Map([[key, { keyPlace, value: below }]]);
  return { kind: "map", entries, place: tree.place };
}

/** Data as if it were written at one place. Text stays text, and a scalar's tree keeps its own place. */
export function treeOf(data: unknown, place: Place): Tree {
  if (Array.isArray(data))
    return { kind: "list", items: data.map((d) => treeOf(d, place)), place };
  if (typeof data !== "object" || data === null) {
    const quoted = typeof data === "string";
    return { kind: "scalar", text: String(data), quoted, place };
  }
  if ("place" in data && typeof data.place === "object") return data as Tree;
  const entries = Object.entries(data)
    .filter(([, value]) => value !== undefined)
    .map(([key, value]): [string, Entry] => [
      key,
      { keyPlace: place, value: treeOf(value, place) },
    ]);
  return { kind: "map", entries: new Map(entries), place };
}

/** Plain data for a schema to read. Keys set to null are left out. */
export function toData(tree: Tree): unknown {
  if (tree.kind === "list") return tree.items.map(toData);
  if (tree.kind === "scalar") return scalarData(tree);
  const data: Record<string, unknown> = {};
  for (const [key, { value }] of tree.entries) {
    if (!isNull(value)) data[key] = toData(value);
  }
  return data;
}

function scalarData({ text, quoted }: ScalarTree): unknown {
  if (quoted) return text;
  if (NULL.test(text)) return null;
  const boolean = BOOLEAN.exec(text);
  if (!boolean && !NUMBER.test(text)) return text;
  const value = boolean ? boolean[1] !== undefined : Number(text);
  return String(value) === text ? value : new Literal(text, value);
}

/** `prefill.args.max-model-len`, `gpus[0].memory`. */
export function pathText(path: Path): string {
  return path
    .map((key) => (typeof key === "number" ? `[${key}]` : `.${key}`))
    .join("")
    .replace(/^\./, "");
}
