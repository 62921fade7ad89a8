import {
  diagnose,
  type Code,
  type Place,
  type SourceFile,
} from "../diagnostics/diagnostic.js";
import type { DiagnosticLog } from "../diagnostics/log.js";
import {
  childOf,
  isNull,
  mergeTrees,
  treeAt,
  type MapTree,
  type Path,
  type Tree,
} from "./tree.js";

/** Where in a setting a diagnostic points. The default is its value, or its key if the value is a map. */
export interface Focus {
  readonly key?: boolean;
  /** A word inside the value, such as one flag of `extra-args`. */
  readonly word?: string;
}

export interface MatrixPoint {
  readonly name: string;
  readonly axes: Readonly<Record<string, string>>;
}

/** One recipe, merged from its layers, which knows where each value was written. */
export class Recipe {
  readonly name: string;
  readonly file: SourceFile;
  /** Weakest first. */
  readonly layers: readonly MapTree[];
  readonly tree: MapTree;
  readonly log: DiagnosticLog;
  /** Tells this recipe from others of the same file, such as the points of a matrix. */
  readonly note: string | undefined;
  /** For a job of a matrix: the matrix, and this job's value on each axis. */
  matrix?: MatrixPoint;
  readonly #discarded: Path[] = [];

  constructor(
    name: string,
    file: SourceFile,
    layers: readonly MapTree[],
    log: DiagnosticLog,
    note?: string,
  ) {
    this.name = name;
    this.file = file;
    this.layers = layers;
    this.tree = layers.reduce(mergeTrees);
    this.log = log;
    this.note = note;
  }

  /** Whether the user set this, as against leaving it to a default. */
  has(path: Path): boolean {
    const tree = treeAt(this.tree, path);
    return tree !== undefined && !isNull(tree);
  }

  /** Which layer set a value. Of two settings, the one with the higher number was made nearer the recipe. */
  layerOf(path: Path): number {
    return this.layers.findLastIndex((layer) => treeAt(layer, path));
  }

  /** Notes that a refused value was dropped so that the rest could be checked. */
  discard(path: Path): void {
    this.#discarded.push(path);
  }

  /** False where a refused value was dropped at, above or below a path: a check on it would mislead. */
  isValid(...paths: Path[]): boolean {
    return this.#discarded.every((lost) =>
      paths.every((path) =>
        path.some((key, index) => index < lost.length && key !== lost[index]),
      ),
    );
  }

  /** The place of a setting, or of the nearest section above it that is there. */
  placeOf(path: Path, focus: Focus = {}): Place {
    let tree: Tree = this.tree;
    let keyPlace: Place = { ...tree.place, length: 0 };
    for (const key of path) {
      const child = childOf(tree, key);
      if (!child) return keyPlace;
      const entry = tree.kind === "map" && tree.entries.get(String(key));
      keyPlace = entry ? entry.keyPlace : child.place;
      tree = child;
    }
    if (focus.key || tree.kind === "map" || tree.place.length === 0) {
      return keyPlace;
    }
    return focus.word ? narrow(tree.place, focus.word) : tree.place;
  }

  report(
    code: Code,
    path: Path,
    message: string,
    hint?: string,
    focus?: Focus,
  ): void {
    if (this.allows(code)) return;
    const place = this.placeOf(path, focus);
    const diagnostic = diagnose(code, place, message, hint);
    const inherited = place.file.path !== this.file.path;
    const note = this.note ?? (inherited && `inherited by ${this.file.path}`);
    this.log.add(note ? { ...diagnostic, note } : diagnostic);
  }

  /** The codes under `allow`, each with its path, and its reason where it has one. */
  allowed(): { id: string; path: Path; reason?: string }[] {
    const tree = childOf(this.tree, "allow");
    if (!tree || isNull(tree)) return [];
    if (tree.kind === "map") {
      return [...tree.entries].flatMap(([id, { value }]) =>
        value.kind === "scalar" && !isNull(value)
          ? { id, path: ["allow", id], reason: value.text }
          : [],
      );
    }
    const items = tree.kind === "list" ? tree.items : [tree];
    return items.flatMap((item, index) =>
      item.kind === "scalar"
        ? { id: item.text, path: item === tree ? ["allow"] : ["allow", index] }
        : [],
    );
  }

  /** The reasons under `allow`, by code, for the review. Undefined where there are none. */
  reasons(): Record<string, string> | undefined {
    const given = this.allowed().flatMap(({ id, reason }) =>
      reason === undefined ? [] : [[id, reason] as const],
    );
    return given.length > 0 ? Object.fromEntries(given) : undefined;
  }

  allows({ id, severity, isWaivable }: Code): boolean {
    const entry = this.allowed().find((allowed) => allowed.id === id);
    if (severity === "warning") return entry !== undefined;
    return isWaivable === true && entry?.reason !== undefined;
  }
}

/** The first whole occurrence of `word` in a place, else any occurrence, else the place. */
function narrow(place: Place, word: string): Place {
  const text = place.file.text.slice(place.offset, place.offset + place.length);
  const first = text.indexOf(word);
  if (first < 0) return place;
  let at = first;
  while (at >= 0) {
    const around = (text[at - 1] ?? "") + (text[at + word.length] ?? "");
    if (!/[\w-]/.test(around)) break;
    at = text.indexOf(word, at + 1);
  }
  const offset = place.offset + (at < 0 ? first : at);
  return { file: place.file, offset, length: word.length };
}
