import { toJson, typedText } from "../../recipe/fields.js";
import { Refusal, readBoolean, readNumber } from "../../recipe/scalars.js";
import { Literal, type Path } from "../../recipe/tree.js";
import type { Catalogue } from "./catalogue.js";
import type { Dialect } from "./dialect.js";
import { splitTail, wordsFor, type Mention } from "./mention.js";
import { resolveName, unknownFlag, type Resolution } from "./names.js";
import type { FlagSpec } from "./spec.js";
import { badValue } from "./values.js";

type Setting = Pick<Mention, "value" | "argv" | "fault">;

export function mentionsInArgs(
  args: Readonly<Record<string, unknown>>,
  section: Path,
  catalogue: Catalogue,
): Mention[] {
  return Object.entries(args).map(([key, data]) => {
    const [name, tail] = splitTail(key);
    // A key has lost its dashes, so `tp` may be `-tp`.
    const short = name.length <= 3 && catalogue.find(`-${name}`);
    const spelling = `--${short ? short.name : name}`;
    const { dialect } = catalogue;
    let flag = resolveName(spelling, catalogue);
    // In another version, a switch may take a value, or the reverse.
    if (
      dialect.isOtherVersion &&
      settingOf(spelling, flag, data, dialect).fault
    )
      flag = unknownFlag(spelling, catalogue);
    const setting = tail
      ? single(spelling + tail, dottedText(data, tail))
      : settingOf(spelling, flag, data, dialect);
    const path = [...section, key];
    return { flag, spelling, tail, ...setting, path, focus: { key: true } };
  });
}

function settingOf(
  spelling: string,
  flag: Resolution,
  data: unknown,
  dialect: Dialect,
): Setting {
  const { spec } = flag;
  const plain = data instanceof Literal ? data.value : data;
  if (spec?.kind === "boolean" || (!spec && typeof plain === "boolean")) {
    return toggle(spelling, flag, data, dialect);
  }
  if (typeof data === "boolean") {
    if (spec?.arity === "?")
      return { value: data, argv: data ? [spelling] : [] };
    return refuse(
      `\`${spelling}\` takes a value, not \`${data}\``,
      data ? "give it one" : "to leave the flag out, set it to `null`",
    );
  }
  if (!Array.isArray(data) || (spec?.kind === "json" && !spec.arity)) {
    return single(spelling, textOf(data, spec));
  }
  return several(spelling, spec, data, dialect);
}

function toggle(
  spelling: string,
  flag: Resolution,
  data: unknown,
  { isPlain }: Dialect,
): Setting {
  const typed = typedText(data) ?? JSON.stringify(toJson(data));
  const wanted = /^[01]$/.test(typed) ? typed === "1" : readBoolean(typed);
  if (wanted instanceof Refusal) {
    return refuse(
      `\`${spelling}\` ${wanted.reason}`,
      "write `true` or `false`",
    );
  }
  const value = wanted !== flag.negated;
  if (wanted) return { value, argv: [spelling] };
  if (value) return { value, argv: [`--${flag.name}`] };
  const negations =
    flag.spec || isPlain ? flag.spec?.negations : [`--no-${flag.name}`];
  return { value, argv: negations?.slice(0, 1) ?? [] };
}

function single(spelling: string, value: string): Setting {
  return { value, argv: wordsFor(spelling, [value]) };
}

function several(
  spelling: string,
  spec: FlagSpec | undefined,
  items: unknown[],
  { program }: Dialect,
): Setting {
  const value = items.map((item) => textOf(item, spec));
  if (spec?.repeats) {
    return { value, argv: value.flatMap((v) => wordsFor(spelling, [v])) };
  }
  if (value.length === 0 && spec?.arity !== "*") {
    const hint = "to leave the flag out, set it to `null`";
    return refuse(`\`${spelling}\` needs at least one value`, hint);
  }
  if (spec && spec.arity !== "+" && spec.arity !== "*") {
    return value.length === 1
      ? single(spelling, value.join(""))
      : refuse(
          `\`${spelling}\` takes one value, but has ${value.length}`,
          "keep one of them",
        );
  }
  const dashed = value.length > 1 && value.find((v) => /^-(?!\d+$)/.test(v));
  if (!dashed) return { value, argv: wordsFor(spelling, value) };
  return refuse(
    `${program} would take \`${dashed}\` for a flag, not for a value of \`${spelling}\``,
    "give another flag a key of its own",
  );
}

function textOf(data: unknown, spec: FlagSpec | undefined): string {
  const typed = typedText(data) ?? JSON.stringify(toJson(data));
  const isCount = spec?.kind === "integer" || spec?.kind === "size";
  const grouped = isCount && /\d[,_\s']\d/.test(typed) && readNumber(typed);
  return typeof grouped === "number" ? String(grouped) : typed;
}

function dottedText(data: unknown, tail: string): string {
  if (Array.isArray(data) && tail.endsWith("+")) {
    return data.map((item) => textOf(item, undefined)).join(",");
  }
  const isBoolean = data instanceof Literal && typeof data.value === "boolean";
  return textOf(isBoolean ? data.value : data, undefined);
}

function refuse(message: string, hint: string): Setting {
  return { value: "", argv: [], fault: badValue(message, hint) };
}
