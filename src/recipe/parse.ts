import { isAlias, isMap, isScalar, type ParsedNode, type YAMLMap } from "yaml";
import {
  diagnose,
  refuse,
  type Diagnostic,
  type Place,
  type SourceFile,
} from "../diagnostics/diagnostic.js";
import { didYouMean } from "../diagnostics/suggest.js";
import { grouped } from "../formats/plain.js";
import { recipeCodes } from "./codes.js";
import { LIMITS } from "./limits.js";
import { onlyDocument, refuseNesting } from "./syntax.js";
import type { Entry, MapTree, Tree } from "./tree.js";

export interface ParsedYaml {
  readonly tree: MapTree;
  /** One for each repeated key. The tree holds the last of them. */
  readonly duplicates: readonly Diagnostic[];
  /** One for each word between braces that has no colon. The tree holds it as a key set to null. */
  readonly strayWords: readonly Diagnostic[];
}

/** Parses one YAML map, resolving aliases and merge keys. Throws on a file that has no clear meaning. */
export function parseYaml(file: SourceFile): ParsedYaml {
  const builder = new TreeBuilder(file);
  const root = onlyDocument(file);
  const tree = root
    ? builder.build(root, 0)
    : emptyMap({ file, offset: 0, length: 0 });
  if (tree.kind !== "map") {
    refuse(
      recipeCodes["wrong-type"],
      tree.place,
      "the file must be a map of keys and values",
      "write each setting as `key: value`",
    );
  }
  return {
    tree,
    duplicates: builder.duplicates,
    strayWords: builder.strayWords,
  };
}

export function duplicateKey(
  key: string,
  first: Place,
  again: Place,
): Diagnostic {
  const code = recipeCodes["duplicate-key"];
  const { line } = diagnose(code, first, "");
  const message = `\`${key}\` is set twice, here and on line ${line}`;
  return diagnose(code, again, message, "keep one of them");
}

function strayWord(word: string, place: Place): Diagnostic {
  return diagnose(
    recipeCodes["ambiguous-value"],
    place,
    `\`${word}\` stands alone between braces, so YAML reads it as a key with no value`,
    word.includes(":")
      ? "put a plain space after the colon"
      : "a comma ends a value here: quote a value that holds commas, or give this key a value",
  );
}

class TreeBuilder {
  readonly duplicates: Diagnostic[] = [];
  readonly strayWords: Diagnostic[] = [];
  readonly #file: SourceFile;
  readonly #anchors = new Map<
    string,
    { tree: Tree; size: number; height: number }
  >();
  #size = 0;
  #deepest = 0;

  constructor(file: SourceFile) {
    this.#file = file;
  }

  build(node: ParsedNode, depth: number): Tree {
    const [offset, end] = node.range;
    const place = { file: this.#file, offset, length: end - offset };
    if (isAlias(node)) return this.#alias(node.source, place, depth);

    const [sizeBefore, deepestBefore] = [this.#size, this.#deepest];
    this.#deepest = depth;
    this.#grow(1 + (isScalar(node) ? node.source.length : 0), depth, place);
    if (node.tag?.startsWith("!") && node.tag !== "!") {
      this.#tagged(node.tag, place);
    }
    const tree: Tree = isScalar(node)
      ? {
          kind: "scalar",
          text: node.source,
          quoted: node.type !== "PLAIN" || node.tag?.endsWith(":str") === true,
          place,
        }
      : isMap(node)
        ? this.#map(node, place, depth)
        : {
            kind: "list",
            items: node.items.map((item) => this.build(item, depth + 1)),
            place,
          };
    if (node.anchor) {
      const [size, height] = [this.#size - sizeBefore, this.#deepest - depth];
      this.#anchors.set(node.anchor, { tree, size, height });
    }
    this.#deepest = Math.max(this.#deepest, deepestBefore);
    return tree;
  }

  #tagged(tag: string, place: Place): void {
    // Compose files use these two, and the value is all that rigsmith needs of them.
    if (tag === "!reset" || tag === "!override") return;
    refuse(
      recipeCodes["yaml-syntax"],
      place,
      `YAML reads \`${tag}\` as a tag, which has no meaning here`,
      "quote a value that starts with `!`",
    );
  }

  #map(node: YAMLMap.Parsed, place: Place, depth: number): MapTree {
    const entries = new Map<string, Entry>();
    const own = new Map<string, Place>();
    for (const pair of node.items) {
      const key = this.build(pair.key, depth + 1);
      if (key.kind !== "scalar") {
        refuse(
          recipeCodes["yaml-syntax"],
          key.place,
          "this cannot be a key",
          "quote a value that starts with `{` or `[`",
        );
      }
      if (key.text === "__proto__") {
        const message = "`__proto__` cannot be a key";
        refuse(recipeCodes["bad-name"], key.place, message, "rename it");
      }
      const value: Tree = pair.value
        ? this.build(pair.value, depth + 1)
        : { kind: "scalar", text: "", quoted: false, place: key.place };
      if (!pair.value && this.strayWords.length < 100) {
        this.strayWords.push(strayWord(key.text, key.place));
      }
      if (key.text === "<<" && !key.quoted) {
        mergeKeys(entries, value);
        continue;
      }
      const first = own.get(key.text);
      if (first && this.duplicates.length < 100) {
        this.duplicates.push(duplicateKey(key.text, first, key.place));
      }
      own.set(key.text, key.place);
      entries.set(key.text, { keyPlace: key.place, value });
    }
    return { kind: "map", entries, place };
  }

  #alias(name: string, place: Place, depth: number): Tree {
    const anchor = this.#anchors.get(name);
    if (!anchor) {
      refuse(
        recipeCodes["yaml-syntax"],
        place,
        `the alias \`*${name}\` has no finished anchor before it`,
        didYouMean(name, this.#anchors.keys()) ??
          "quote a value that starts with `*`",
      );
    }
    this.#grow(anchor.size, depth + anchor.height, place);
    return anchor.tree;
  }

  #grow(size: number, depth: number, place: Place): void {
    this.#size += size;
    this.#deepest = Math.max(this.#deepest, depth);
    if (depth > LIMITS.nesting) refuseNesting(place);
    if (this.#size > LIMITS.expandedSize) {
      refuse(
        recipeCodes["over-limit"],
        place,
        `aliases expand this file past the limit of ${grouped(LIMITS.expandedSize)} characters`,
        "use fewer aliases inside anchors",
      );
    }
  }
}

function mergeKeys(entries: Map<string, Entry>, value: Tree): void {
  for (const source of value.kind === "list" ? value.items : [value]) {
    if (source.kind !== "map") {
      refuse(
        recipeCodes["wrong-type"],
        source.place,
        "`<<` merges maps only",
        "write `<<: *anchor`, where the anchor is on a map",
      );
    }
    for (const [key, entry] of source.entries) {
      if (!entries.has(key)) entries.set(key, entry);
    }
  }
}

function emptyMap(place: Place): MapTree {
  return { kind: "map", entries: new Map(), place };
}
