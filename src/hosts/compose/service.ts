import type { Place } from "../../diagnostics/diagnostic.js";
import {
  isNull,
  treeAt,
  type MapTree,
  type Path,
  type Tree,
} from "../../recipe/tree.js";
import {
  interpolate,
  interpolateTraced,
  type Variables,
} from "./interpolate.js";
import { composeWords } from "./words.js";

/** One Compose service. A value is interpolated only when asked for. */
export class ComposeService {
  readonly name: string;
  /** Of its name in the compose file. */
  readonly place: Place;
  /** What it extends, its own settings, then the override file's. */
  readonly layers: readonly MapTree[];
  readonly variables: Variables;

  constructor(
    name: string,
    place: Place,
    layers: readonly MapTree[],
    variables: Variables,
  ) {
    this.name = name;
    this.place = place;
    this.layers = layers;
    this.variables = variables;
  }

  /** The setting of the last layer that has it. */
  tree(...path: Path): Tree | undefined {
    const layers = this.#layersFor(path);
    const tree = layers.map((l) => treeAt(l, path)).findLast(Boolean);
    return tree && !isNull(tree) ? tree : undefined;
  }

  /** The items of a list that Compose joins over the layers. */
  joined(...path: Path): Tree[] {
    return this.#layersFor(path).flatMap((l) => itemsOf(treeAt(l, path)));
  }

  /** With more layers on top. */
  under(layers: readonly MapTree[]): ComposeService {
    const all = [...this.layers, ...layers];
    return new ComposeService(this.name, this.place, all, this.variables);
  }

  /** `!override` drops what the earlier layers say of a key, and `!reset` its own value too. */
  #layersFor(path: Path): readonly MapTree[] {
    const tags = this.layers.map((layer) =>
      path
        .map((_, at) => tagOf(treeAt(layer, path.slice(0, at + 1))))
        .find(Boolean),
    );
    const last = tags.findLastIndex(Boolean);
    return this.layers.slice(
      tags[last] === "reset" ? last + 1 : Math.max(0, last),
    );
  }

  /** Those that it runs under. None means always. */
  profiles(): string[] {
    return [
      ...new Set(this.joined("profiles").flatMap((p) => this.textOf(p) ?? [])),
    ];
  }

  text(...path: Path): string | undefined {
    return this.textOf(this.tree(...path));
  }

  /** Undefined for an empty value too. */
  textOf(tree: Tree | undefined): string | undefined {
    if (tree?.kind !== "scalar" || isNull(tree)) return undefined;
    return interpolate(tree.text, this.variables) || undefined;
  }

  /** `command` or `entrypoint`. Words are traced unless `expand` says otherwise. */
  words(key: string, expand = interpolateTraced): string[] {
    const tree = this.tree(key);
    if (tree?.kind === "scalar") {
      return composeWords(expand(tree.text, this.variables));
    }
    return itemsOf(tree).flatMap((item) =>
      item.kind === "scalar" ? expand(item.text, this.variables) : [],
    );
  }

  /** The words of `entrypoint` and `command` on one line, with no variable filled in. */
  typedLine(): string {
    return ["entrypoint", "command"]
      .flatMap((key) => this.words(key, (typed) => typed))
      .join(" ");
  }

  /** `environment`, with traced values. */
  environment(): Map<string, string> {
    const environment = new Map<string, string>();
    for (const layer of this.#layersFor(["environment"])) {
      for (const [key, typed] of pairsOf(treeAt(layer, ["environment"]))) {
        if (tagOf(treeAt(layer, ["environment", key])) === "reset") {
          environment.delete(key);
          continue;
        }
        // A key without a value takes the variable of its name.
        if (typed === undefined && !this.variables.has(key)) continue;
        const value = typed ?? `\${${key}}`;
        environment.set(key, interpolateTraced(value, this.variables));
      }
    }
    return environment;
  }
}

/** Whether a service with these profiles runs while those of `on` are turned on. */
export function isOn(
  profiles: readonly string[],
  on: readonly string[],
): boolean {
  return (
    profiles.length === 0 ||
    on.some((name) => name === "*" || profiles.includes(name))
  );
}

/** A tree keeps no tags, so they are read from the text before the value. */
export function tagOf(tree: Tree | undefined): string | undefined {
  if (!tree) return undefined;
  const { file, offset } = tree.place;
  const before = file.text.slice(Math.max(0, offset - 200), offset);
  return /:\s+!(reset|override)(?:[ \t]+#.*)?\s*$/.exec(before)?.[1];
}

/** A list's items, where one item may stand alone. */
export function itemsOf(tree: Tree | undefined): readonly Tree[] {
  if (!tree || isNull(tree)) return [];
  return tree.kind === "list" ? tree.items : [tree];
}

/** The keys and values, as typed, of a map or of a list of `KEY=value`. */
export function pairsOf(
  tree: Tree | undefined,
): [key: string, value: string | undefined][] {
  if (tree?.kind === "map") {
    return [...tree.entries].map(([key, { value }]) => [
      key,
      value.kind === "scalar" && !isNull(value) ? value.text : undefined,
    ]);
  }
  return itemsOf(tree).map((item) => {
    const text = item.kind === "scalar" ? item.text : "";
    const [, key = "", value] = /^([^=]*)(?:=(.*))?$/s.exec(text) ?? [];
    return [key, value];
  });
}
