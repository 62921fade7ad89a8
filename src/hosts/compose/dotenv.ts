// Reads `.env` as Compose does. No message here may quote the file: it holds secrets.
import {
  DiagnosticError,
  diagnose,
  type Diagnostic,
  type SourceFile,
} from "../../diagnostics/diagnostic.js";
import { adoptionCodes } from "../adoption-codes.js";
import { interpolate, type Variables } from "./interpolate.js";

const BLANK = /(?:\s+|#.*)*/y;
const KEY =
  /(?:export\s+)?([\p{L}\p{N}_.[\]-]*)[^\S\n]*(?:([=:])[^\S\n]*|\n|$)/uy;
const VALUE = /"((?:[^"\\]|\\[^])*)"|'((?:[^'\\]|\\[^])*)'|(?!["'])([^\n]*)/y;
const ESCAPES: Record<string, string> = {
  a: "\u0007",
  b: "\b",
  f: "\f",
  n: "\n",
  r: "\r",
  t: "\t",
  v: "\v",
  $: "$$",
  '"': '"',
  "\\": "\\",
};

/** `outer` is what the file's values may refer to, besides its own earlier keys. */
export function parseDotenv(
  file: SourceFile,
  outer: Variables = new Map(),
): Map<string, string> {
  const own = new Map<string, string>();
  const visible = new Map(outer);
  let at = 0;
  const take = (pattern: RegExp, fault: string): RegExpExecArray => {
    pattern.lastIndex = at;
    const match = pattern.exec(file.text) ?? refuse(file, at, fault);
    at = pattern.lastIndex;
    return match;
  };
  for (take(BLANK, ""); at < file.text.length; take(BLANK, "")) {
    const [, key = "", sign] = take(KEY, "this line is not `KEY=value`");
    const value = sign
      ? valueOf(take(VALUE, "this quote is never closed"), visible)
      : outer.get(key);
    if (value === undefined) continue;
    own.set(key, value);
    if (!outer.has(key)) visible.set(key, value);
  }
  return own;
}

function valueOf(
  [, double, single, plain = ""]: RegExpExecArray,
  variables: Variables,
): string {
  if (single !== undefined) {
    return single.replaceAll(/\\[^]/g, (pair) => (pair === "\\'" ? "'" : pair));
  }
  const text =
    double?.replaceAll(/\\([^])/g, (pair, c: string) => ESCAPES[c] ?? pair) ??
    plain.replace(/ #.*/s, "").trimEnd();
  return interpolate(text, variables);
}

function refuse(file: SourceFile, offset: number, message: string): never {
  const diagnostic = diagnose(
    adoptionCodes["bad-compose"],
    { file, offset, length: 1 },
    message,
    "Compose cannot read the file either; the line is not shown, as it may hold a secret",
  );
  throw new DiagnosticError(unquoted(diagnostic));
}

/** Without the text of its line. */
export function unquoted(diagnostic: Diagnostic): Diagnostic {
  const { source: _, ...rest } = diagnostic;
  return rest;
}
