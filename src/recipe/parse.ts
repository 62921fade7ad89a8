import {
  Composer,
  Lexer,
  Parser,
  isAlias,
  isMap,
  isScalar,
  type CST,
  type Document,
  type ParsedNode,
  type YAMLMap,
} from "yaml";
import {
  DiagnosticError,
  diagnose,
  type Code,
  type Diagnostic,
  type Place,
  type SourceFile,
} from "../diagnostics/diagnostic.js";
import { didYouMean } from "../diagnostics/suggest.js";
import { grouped } from "../text/plain.js";
import { recipeCodes } from "./codes.js";
import { LIMITS } from "./limits.js";
import type { Entry, MapTree, Tree } from "./tree.js";

export interface ParsedYaml {
  readonly tree: MapTree;
  /** One for each repeated key. The tree holds the last of them. */
  readonly duplicates: readonly Diagnostic[];
  /** One for each word between braces that has no colon. The tree holds it as a key set to null. */
  readonly strayWords: readonly Diagnostic[];
}

const SYNTAX_HINTS: Record<string, string> = {
  TAB_AS_INDENT: "indent with spaces",
  BLOCK_AS_IMPLICIT_KEY:
    "check the indentation, and quote a value that contains `: `",
  MULTILINE_IMPLICIT_KEY: "check the indentation, and put `: ` after each key",
  BAD_DQ_ESCAPE: "use single quotes, in which a backslash is itself",
};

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

function onlyDocument(file: SourceFile): ParsedNode | undefined {
  const composer = new Composer({ schema: "failsafe", uniqueKeys: false });
  const roots: ParsedNode[] = [];
  // A broken file can have an error for each character, and their stack traces would be most of the work.
  const { stackTraceLimit } = Error;
  Error.stackTraceLimit = 0;
  try {
    for (const document of composer.compose(tokens(file))) {
      refuseSyntaxError(file, document);
      const root = document.contents;
      if (root && !(isScalar(root) && root.source === "")) roots.push(root);
      if (roots[1]) {
        refuse(
          recipeCodes["yaml-syntax"],
          { file, offset: roots[1].range[0], length: 1 },
          "a second YAML document starts here",
          "remove the `---` above, or give each document a file of its own",
        );
      }
    }
  } finally {
    Error.stackTraceLimit = stackTraceLimit;
  }
  return roots[0];
}

/** Stops at too many tokens or too deep a nesting, before anything recurses into them. */
function tokens(file: SourceFile): CST.Token[] {
  const parser = new Parser();
  const all: CST.Token[] = [];
  let count = 0;
  for (const lexeme of new Lexer().lex(file.text)) {
    if (++count > LIMITS.tokens) {
      refuse(
        recipeCodes["over-limit"],
        { file, offset: parser.offset, length: 1 },
        `the file goes past the limit of ${grouped(LIMITS.tokens)} YAML tokens`,
        "check that this is the right file",
      );
    }
    for (const token of parser.next(lexeme)) all.push(token);
    if (parser.stack.length > LIMITS.nesting + 2) {
      refuseNesting({ file, offset: parser.offset - 1, length: 1 });
    }
  }
  return all.concat([...parser.end()]);
}

// Only the first: the others mostly follow from it.
function refuseSyntaxError(file: SourceFile, { errors }: Document): void {
  const error = errors[0];
  if (!error) return;
  const offset = Math.min(error.pos[0], file.text.trimEnd().length);
  refuse(
    recipeCodes["yaml-syntax"],
    { file, offset, length: Math.max(1, error.pos[1] - offset) },
    error.message.replace(/^[A-Z](?=[a-z])/, (c) => c.toLowerCase()),
    pastedHint(file.text, offset) ??
      SYNTAX_HINTS[error.code] ??
      "check the indentation, brackets and quotes here and on the line above",
  );
}

/** What text copied from a page or a merge brings along, which the parser's own words do not name. */
function pastedHint(text: string, offset: number): string | undefined {
  const [line = ""] = text
    .slice(text.lastIndexOf("\n", offset - 1) + 1)
    .split("\n", 1);
  if (line.startsWith("```"))
    return "remove the Markdown fence around the YAML";
  if (/^<{7} /m.test(text)) return "resolve the merge conflict in this file";
  if (!/[\u00a0\u2007\u202f\u3000]/.test(line)) return undefined;
  return "this line has a no-break or wide space, which YAML takes for a letter; retype its spaces";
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

function refuseNesting(place: Place): never {
  refuse(
    recipeCodes["over-limit"],
    place,
    `nesting goes past the limit of ${LIMITS.nesting} levels`,
    "look for a bracket that is never closed",
  );
}

function refuse(
  code: Code,
  place: Place,
  message: string,
  hint: string,
): never {
  throw new DiagnosticError(diagnose(code, place, message, hint));
}
