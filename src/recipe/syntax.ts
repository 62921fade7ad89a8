// From text to the yaml library's nodes, refusing what is not one well-formed document.
import {
  Composer,
  Lexer,
  Parser,
  isScalar,
  type CST,
  type Document,
  type ParsedNode,
} from "yaml";
import {
  refuse,
  type Place,
  type SourceFile,
} from "../diagnostics/diagnostic.js";
import { grouped } from "../formats/plain.js";
import { recipeCodes } from "./codes.js";
import { LIMITS } from "./limits.js";

const SYNTAX_HINTS: Record<string, string> = {
  TAB_AS_INDENT: "indent with spaces",
  BLOCK_AS_IMPLICIT_KEY:
    "check the indentation, and quote a value that contains `: `",
  MULTILINE_IMPLICIT_KEY: "check the indentation, and put `: ` after each key",
  BAD_DQ_ESCAPE: "use single quotes, in which a backslash is itself",
};

/** Undefined for an empty file. */
export function onlyDocument(file: SourceFile): ParsedNode | undefined {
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

export function refuseNesting(place: Place): never {
  refuse(
    recipeCodes["over-limit"],
    place,
    `nesting goes past the limit of ${LIMITS.nesting} levels`,
    "look for a bracket that is never closed",
  );
}
