// The field types that recipe schemas are made of. Each reads a value as people type it.
import * as z from "zod";
import { didYouMean } from "../diagnostics/suggest.js";
import type { Json } from "../formats/json.js";
import { grouped } from "../formats/plain.js";
import { recipeCodes } from "./codes.js";
import {
  Refusal,
  badValue,
  readBoolean,
  readDuration,
  readNumber,
} from "./scalars.js";
import { Literal } from "./tree.js";

/** What editors are told about a field, as JSON Schema keywords. */
type EditorHints = Record<string, unknown>;

/** A scalar's text exactly as typed; undefined for anything else. */
export function typedText(value: unknown): string | undefined {
  if (typeof value === "string") return value;
  if (typeof value === "number" || typeof value === "boolean") {
    return String(value);
  }
  return value instanceof Literal ? value.text : undefined;
}

const ANYTHING = z.unknown();

/** A field read from one scalar. `expected` completes "must be ...". */
export function scalar<Out, In = string>(
  expected: string,
  read: (typed: string) => Out | Refusal,
  hints: EditorHints = { type: "string" },
): z.ZodType<Out, In> {
  const field = ANYTHING.transform((input, { issues }) => {
    const typed = typedText(input);
    const value = typed === undefined ? undefined : read(typed);
    if (value === undefined) {
      issues.push({ code: "invalid_type", expected, input });
    } else if (value instanceof Refusal) {
      issues.push({ code: "custom", params: { refusal: value }, input });
    }
    return value;
  });
  // `meta` would make a copy, of each of hundreds of fields at each start.
  z.globalRegistry.add(field, hints);
  return field as unknown as z.ZodType<Out, In>;
}

// No program can be handed a NUL, and half a surrogate pair has no UTF-8 form.
function readText(typed: string): string | Refusal {
  return /[\0\p{Cs}]/u.test(typed)
    ? badValue("holds a NUL or half a character, which no program can be given")
    : typed;
}

/** Any text, empty too. `010` and `on` stay as typed. */
export const anyText = scalar<string, string | number | boolean>(
  "text",
  readText,
  { type: ["string", "number", "boolean"] },
);

export const text = scalar<string>(
  "text",
  (typed) =>
    typed.trim() === "" ? badValue("must not be empty") : readText(typed),
  { type: ["string", "number"] },
);

/** Text of a fixed form. `form` completes "must be ...". */
export function matching(
  pattern: RegExp,
  form: string,
): z.ZodType<string, string> {
  return scalar(
    "text",
    (typed) =>
      pattern.test(typed)
        ? readText(typed)
        : badValue(`must be ${form}, but is \`${typed}\``),
    { type: ["string", "number"] },
  );
}

export interface Range {
  readonly min: number;
  readonly max?: number;
  /** Whether `min` itself is too small. */
  readonly aboveMin?: boolean;
}

function inRange(value: number | Refusal, range: Range): number | Refusal {
  if (value instanceof Refusal) return value;
  const { min, max = Number.MAX_SAFE_INTEGER, aboveMin } = range;
  const rule =
    value > max
      ? `at most ${grouped(max)}`
      : (aboveMin ? value <= min : value < min) &&
        `${aboveMin ? "above" : "at least"} ${grouped(min)}`;
  return rule ? badValue(`must be ${rule}, but is ${grouped(value)}`) : value;
}

function rangeHints(type: string, { min, max, aboveMin }: Range): EditorHints {
  const lower = aboveMin ? { exclusiveMinimum: min } : { minimum: min };
  return { type, ...lower, ...(max === undefined ? {} : { maximum: max }) };
}

export function readInRange(typed: string, range: Range): number | Refusal {
  return inRange(readNumber(typed), range);
}

export function number(range: Range): z.ZodType<number, number> {
  return scalar(
    "a number",
    (typed) => readInRange(typed, range),
    rangeHints("number", range),
  );
}

/** `2%`, or the fraction `0.02`. */
export function share({
  min,
  max,
}: {
  min: number;
  max: number;
}): z.ZodType<number, number | string> {
  const percent = (value: number): string =>
    `${Number((value * 100).toPrecision(12))}%`;
  return scalar<number, number | string>(
    "a share such as `2%`",
    (typed) => {
      const digits = typed.trim().replace(/\s*[%％]$/, "");
      const read = readNumber(digits);
      if (read instanceof Refusal) return read;
      const value =
        digits === typed.trim() ? read : Number((read / 100).toPrecision(12));
      if (value >= min && value <= max) return value;
      return badValue(
        `must be from ${percent(min)} to ${percent(max)}, but is \`${typed}\``,
        read > 1 && value === read
          ? `for per cent, write \`${read}%\``
          : undefined,
      );
    },
    { type: ["string", "number"] },
  );
}

export function readInteger(typed: string, range: Range): number | Refusal {
  const value = readInRange(typed, range);
  return value instanceof Refusal || Number.isInteger(value)
    ? value
    : badValue(`must be a whole number, but is ${typed}`);
}

export function integer(range: Range): z.ZodType<number, number> {
  return scalar(
    "a whole number",
    (typed) => readInteger(typed, range),
    rangeHints("integer", range),
  );
}

export const count = integer({ min: 1 });
export const port = integer({ min: 1, max: 65_535 });

export const boolean = scalar<boolean, boolean>("true or false", readBoolean, {
  type: "boolean",
});

/** In seconds. */
export const duration = scalar("a duration such as `30m`", readDuration, {
  title: "duration",
  type: "string",
});

export function oneOf<const Choice extends string>(
  choices: readonly Choice[],
): z.ZodType<Choice, Choice> {
  return scalar(
    `one of ${choices.join(", ")}`,
    (typed) =>
      choices.find((choice) => choice === typed.trim().toLowerCase()) ??
      new Refusal(
        recipeCodes["unknown-choice"],
        `cannot be \`${typed}\``,
        didYouMean(typed, choices),
      ),
    { enum: choices },
  );
}

/** A list, where one item may stand without brackets. */
export function oneOrMany<Out, In>(
  item: z.ZodType<Out, In>,
): z.ZodType<Out[], In | In[]> {
  return z.union([z.array(item), item.transform((one) => [one])]);
}

/** Resolves literals, so that `1.10` is a number and `yes` a boolean. */
export function toJson(value: unknown): Json {
  if (value instanceof Literal) return value.value;
  if (Array.isArray(value)) return value.map(toJson);
  if (typeof value !== "object" || value === null) return value as Json;
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [key, toJson(item)]),
  );
}

/** Free-form data whose keys stay as typed. */
export const json = z.unknown().transform(toJson) as z.ZodType<Json, Json>;

/** How a map with free keys spells and checks them. */
export interface KeyRule {
  /** The one spelling under which keys are merged and compared. */
  readonly spell?: (typed: string) => string;
  readonly pattern?: RegExp;
  /** Says what `pattern` allows. */
  readonly form?: string;
}

export const keyRules = new WeakMap<object, KeyRule>();

export function mapOf<Value extends z.ZodType>(
  value: Value,
  rule: KeyRule = {},
): z.ZodRecord<z.ZodString, Value> {
  const record = z.record(z.string(), value);
  // The definition is shared with the copies that `describe` makes.
  keyRules.set(record.def.keyType, rule);
  return record;
}

/** Names that become folders, services and Slurm job names. */
export const NAME_RULE = {
  pattern: /^[A-Za-z0-9_][\w.+-]{0,199}$/,
  form: "up to 200 letters, digits, `.`, `_`, `+` and `-`, starting with a letter, digit or `_`",
} satisfies KeyRule;

export const VARIABLE_RULE = {
  pattern: /^[A-Za-z_]\w*$/,
  form: "letters, digits and `_`, not starting with a digit",
} satisfies KeyRule;

const reason = matching(
  /^(?!(?:true|false|yes|no)$)\s*\S/i,
  "a reason, in words",
);

/** The keys that every kind of recipe takes. */
export const commonKeys = {
  extends: oneOrMany(text)
    .optional()
    .describe(
      "Files to build on, relative to this one. Maps merge deeply, lists and scalars replace, and `null` removes.",
    ),
  allow: z
    .union([z.array(text), mapOf(reason), text])
    .optional()
    .describe(
      "Codes to keep quiet about: a list of warnings, or a map that gives each code its reason. An error needs a reason.",
    ),
};
