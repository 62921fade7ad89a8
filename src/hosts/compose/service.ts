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
export class Service {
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
    const tree = this.layers.map((l) => treeAt(l, path)).findLast(Boolean);
    return tree && !isNull(tree) ? tree : undefined;
  }

  /** The items of a list that Compose joins over the layers. */
  joined(...path: Path): Tree[] {
    return this.layers.flatMap((layer) => itemsOf(treeAt(layer, path)));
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

  /** `environment`, with traced values. */
  environment(): Map<string, string> {
    const environment = new Map<string, string>();
    for (const layer of this.layers) {
      for (const [key, typed] of pairsOf(treeAt(layer, ["environment"]))) {
        // A key without a value takes the variable of its name.
        if (typed === undefined && !this.variables.has(key)) continue;
        const value = typed ?? `\${${key}}`;
        environment.set(key, interpolateTraced(value, this.variables));
      }
    }
    return environment;
  }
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
