import { stripVTControlCharacters } from "node:util";
import { VLLM, type Dialect } from "./dialect.js";
import { own, type FlagSpec, type FlagSpecs } from "./spec.js";

/** The flags in a program's help. `known` fills in what help text does not say. */
export function parseHelpText(
  text: string,
  known: FlagSpecs,
  dialect = VLLM,
): FlagSpecs {
  // A flag's entry is indented a little, and its description a lot.
  const entries = stripVTControlCharacters(text)
    .split(/^(?= {0,8}--?[A-Za-z])/m)
    .filter((entry) => /^ *-/.test(entry));
  const flags = new Map<string, FlagSpec>();
  for (const entry of entries) {
    const [heading = ""] = entry.trimStart().split(/ {2}|\t|\n/, 1);
    const forms = heading.split(/, (?=-)/);
    const spellings = forms.map((form) => form.replace(/[\s=].*/, ""));
    const name = spellings.find((s) => /^--[\w-]+$/.test(s))?.slice(2);
    // `--json-arg` is the help's own example of a JSON flag.
    if (!name || name === "help" || name === "json-arg") continue;
    const placeholder = forms.at(-1)?.replace(/^[^\s=]*[\s=]?/, "") ?? "";
    const others = spellings.filter((spelling) => spelling !== `--${name}`);
    const before = own(known, name);
    flags.set(
      name,
      placeholder.trim() === ""
        ? booleanSpec(name, others, dialect)
        : valueSpec(placeholder.trim(), others, entry, before),
    );
  }
  return Object.fromEntries(flags);
}

function booleanSpec(
  name: string,
  others: string[],
  { isPlain }: Dialect,
): FlagSpec {
  const isNegation = (spelling: string): boolean =>
    (isPlain ? /^--no-/ : /^--(?:no|enable|disable)-/).test(spelling);
  const shown = others.filter(isNegation);
  // Where the help pairs `--enable-x` with `--disable-x`, `--no-enable-x` works too.
  const negations = shown.length > 0 && [
    ...new Set([`--no-${name}`, ...shown]),
  ];
  const aliases = others.filter((spelling) => !isNegation(spelling));
  return {
    kind: "boolean",
    ...(negations && { negations }),
    ...(aliases.length > 0 && { aliases }),
  };
}

function valueSpec(
  placeholder: string,
  aliases: string[],
  entry: string,
  before: FlagSpec | undefined,
): FlagSpec {
  const isJson = /valid\s+JSON\s+string/.test(entry);
  const base: FlagSpec =
    before && before.kind !== "boolean"
      ? before
      : { kind: isJson ? "json-or-text" : "text" };
  const [, closed, open] = /^\{(.*?)\}|^\[('.*?')\]/.exec(placeholder) ?? [];
  const choices = (closed ?? open)
    ?.split(",")
    .map((choice) => choice.trim().replaceAll("'", ""));
  return {
    ...base,
    aliases: aliases.length > 0 ? aliases : undefined,
    arity: open ? undefined : arityOf(placeholder),
    ...(choices && {
      choices,
      open: open !== undefined || placeholder.includes("} or ") || undefined,
    }),
  };
}

function arityOf(placeholder: string): FlagSpec["arity"] {
  const isOptional = placeholder.startsWith("[");
  if (placeholder.endsWith("...]")) return isOptional ? "*" : "+";
  return isOptional ? "?" : undefined;
}
