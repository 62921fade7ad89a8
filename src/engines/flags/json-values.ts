import { flagCodes } from "./codes.js";
import { isJsonMap, type Json } from "../../formats/json.js";
import { expandText, writtenText } from "../../recipe/environment.js";
import type { Fault } from "./fault.js";
import { own } from "./spec.js";
import { typoOf } from "./typos.js";
import { badValue, checkScalar, type Slot } from "./values.js";

// vLLM fills in sizes such as `80g` before it reads a config's JSON.
const STRING_OR_SIZE = /"(?:[^"\\]|\\.)*"|(\d+(?:\.\d+)?[kmgtKMGT])\b/g;

/** The value of a flag's JSON, or why it has none. Under `expand`, each `${NAME}` stays in its string. */
export function parseJson(word: string): Json | SyntaxError {
  const text = writtenText(word);
  try {
    return JSON.parse(
      text.replaceAll(STRING_OR_SIZE, (all, size) => (size ? `"${all}"` : all)),
    ) as Json;
  } catch (error) {
    return error as SyntaxError;
  }
}

export function checkJson(text: string, slot: Slot): Fault[] {
  const value = parseJson(text);
  if (!(value instanceof SyntaxError)) return checkKeys(value, slot);
  // It may be JSON once its variables are filled in.
  if (expandText(text)?.includes("${")) return [];
  return [
    {
      code: flagCodes["bad-json"],
      message: `the value of \`${slot.label}\` is not valid JSON`,
      hint: jsonHint(text),
    },
  ];
}

const JSON_HINTS: [RegExp, string][] = [
  [/\\"/, "nothing is unescaped here: leave out the backslashes"],
  [/[“”]/, "use straight double quotes"],
  [/[{,[:]\s*'/, "JSON takes double quotes, not single ones"],
  [/\b(?:True|False|None)\b/, "JSON spells them `true`, `false` and `null`"],
  [/,\s*[\]}]/, "remove the comma before the closing bracket"],
  [/[{,]\s*\w+\s*:/, "put each key in double quotes"],
];

function jsonHint(text: string): string {
  return (
    JSON_HINTS.find(([pattern]) => pattern.test(text))?.[1] ??
    "check its quotes, commas and brackets, or write it as a map under `args`"
  );
}

function checkKeys(value: Json, slot: Slot): Fault[] {
  const { keys } = slot.spec;
  if (!keys || value === null) return falseAsText(value, slot.label);
  if (!isJsonMap(value)) {
    const message = `\`${slot.label}\` must be a JSON object, but is \`${JSON.stringify(value)}\``;
    return [badValue(message, "write it as a map of keys and values")];
  }
  const takesHyphens = slot.label === slot.dialect.hyphensIn;
  return Object.entries(value).flatMap(([typed, item]) => {
    const key = takesHyphens ? typed.replaceAll("-", "_") : typed;
    const spec = own(keys, key);
    if (!spec) return unknownKey(typed, slot);
    return checkItem(item, {
      ...slot,
      label: `${slot.label}.${typed}`,
      spec,
      inAnyRelease: () => own(slot.inAnyRelease()?.keys, key),
    });
  });
}

// vLLM's connectors compare this one as text.
const READ_AS_TEXT = ".enable_cross_layers_blocks";

/** Nothing converts the values of free-form JSON, and Python takes any text but the empty one as true. */
export function falseAsText(value: Json, label: string): Fault[] {
  if (typeof value === "object" && value !== null) {
    return Object.entries(value).flatMap(([key, item]) =>
      falseAsText(item, `${label}.${key}`),
    );
  }
  if (typeof value !== "string" || !/^false$/i.test(value.trim())) return [];
  if (label.endsWith(READ_AS_TEXT)) return [];
  return [
    {
      code: flagCodes["false-as-text"],
      message: `\`${label}\` is the text "${value}", which Python takes as true`,
      hint: "write the boolean `false`, in lower case and without quotes",
      word: label.split(".").at(-1),
    },
  ];
}

function checkItem(item: Json, slot: Slot): Fault[] {
  if (slot.spec.kind === "json") return checkKeys(item, slot);
  if (slot.spec.kind === "json-or-text")
    return typeof item === "string" ? [] : checkKeys(item, slot);
  if (item === null || typeof item === "boolean") return [];
  const text = typeof item === "string" ? item : JSON.stringify(item);
  const { spec } = slot;
  const isSize = spec.kind === "integer" && /\d[kmgt]$/i.test(text);
  const kind = isSize ? "size" : spec.kind;
  const fault = checkScalar(text, { ...slot, spec: { ...spec, kind } });
  return fault ? [fault] : [];
}

function unknownKey(key: string, slot: Slot): Fault {
  const anywhere = slot.inAnyRelease()?.keys ?? slot.spec.keys ?? {};
  const meant = own(anywhere, key)
    ? undefined
    : typoOf(key, Object.keys(anywhere));
  return meant === undefined
    ? {
        code: flagCodes["unknown-flag"],
        message: `\`${key}\` is not a key of \`${slot.label}\` in ${slot.build}`,
        hint: slot.dialect.addYourBuild,
        word: key,
      }
    : {
        code: flagCodes["misspelt-flag"],
        message: `\`${slot.label}\` has no key \`${key}\``,
        hint: `did you mean \`${meant}\`?`,
        word: key,
      };
}
