import { refuse, type Code } from "../../diagnostics/diagnostic.js";
import { recipeCodes } from "../../recipe/codes.js";
import { readInteger } from "../../recipe/fields.js";
import { Refusal, readBoolean } from "../../recipe/scalars.js";
import { isNull, type Entry, type Tree } from "../../recipe/tree.js";
import { DROPPED, type Notes } from "./notes.js";

/** One value of the source, under the name that notes and errors give it. */
export class Setting {
  readonly key: string;
  readonly name: string;
  readonly tree: Tree;

  constructor(key: string, name: string, tree: Tree) {
    this.key = key;
    this.name = name;
    this.tree = tree;
  }

  text(): string {
    if (this.tree.kind === "scalar") return this.tree.text;
    const reason = `must be one value, but is a ${this.tree.kind}`;
    return this.refuse(recipeCodes["wrong-type"], reason);
  }

  /** The items of a list, or the one value. */
  items(): Setting[] {
    const trees = this.tree.kind === "list" ? this.tree.items : [this.tree];
    return trees.map((tree) => new Setting(this.key, this.name, tree));
  }

  read<Value>(reader: (typed: string) => Value | Refusal): Value {
    const value = reader(this.text());
    if (!(value instanceof Refusal)) return value;
    return this.refuse(value.code, value.reason, value.hint);
  }

  integer(min: number, max?: number): number {
    return this.read((typed) => readInteger(typed, { min, max }));
  }

  boolean(): boolean {
    return this.read(readBoolean);
  }

  refuse(code: Code, reason: string, hint?: string): never {
    refuse(code, this.tree.place, `\`${this.name}\` ${reason}`, hint);
  }
}

/** A map of the source that remembers which keys were read, so that the others can be reported. */
export class Section {
  readonly name: string;
  readonly #unread: Map<string, Entry>;
  readonly #children = new Map<string, Section>();

  constructor(name: string, entries: ReadonlyMap<string, Entry> = new Map()) {
    this.name = name;
    this.#unread = new Map(entries);
  }

  has(key: string): boolean {
    return this.#children.has(key) || this.#find(key) !== undefined;
  }

  /** A key's value, which the caller now answers for. Null is srt-slurm's way to leave a key unset. */
  take(key: string): Setting | undefined {
    const setting = this.#find(key);
    if (!setting) return undefined;
    this.#unread.delete(setting.key);
    return isNull(setting.tree) ? undefined : setting;
  }

  /** All values of a map with free keys. Those that are null stay unread. */
  takeAll(): Setting[] {
    return [...this.#unread]
      .filter(([, { value }]) => !isNull(value))
      .flatMap(([key]) => this.take(key) ?? []);
  }

  /** The map under a key; an empty one where there is none. */
  section(key: string): Section {
    const known = this.#children.get(key);
    if (known) return known;
    const setting = this.take(key);
    const tree = setting?.tree;
    if (tree && tree.kind !== "map") {
      return setting.refuse(recipeCodes["wrong-type"], "must be a map");
    }
    const child = new Section(this.#nameOf(key), tree?.entries);
    this.#children.set(key, child);
    return child;
  }

  isMap(key: string): boolean {
    return this.#find(key)?.tree.kind === "map";
  }

  drop(notes: Notes, reason: string, ...keys: string[]): void {
    for (const key of keys) {
      const setting = this.take(key);
      if (setting) notes.add(setting.name, reason);
    }
  }

  /** Notes every key, here and below, that nothing read. */
  dropUnread(notes: Notes): void {
    for (const [key, { value }] of this.#unread) {
      const reason = isNull(value) ? DROPPED.empty : DROPPED.unknown;
      notes.add(this.#nameOf(key), reason);
    }
    for (const child of this.#children.values()) child.dropUnread(notes);
  }

  #find(wanted: string): Setting | undefined {
    const key = this.#unread.has(wanted) ? wanted : wanted.replaceAll("_", "-");
    const entry = this.#unread.get(key);
    return entry && new Setting(key, this.#nameOf(key), entry.value);
  }

  #nameOf(key: string): string {
    return this.name === "" ? key : `${this.name}.${key}`;
  }
}
