import type * as z from "zod";
import { diagnose, type Diagnostic } from "../diagnostics/diagnostic.js";
import type { DiagnosticLog } from "../diagnostics/log.js";
import { didYouMean } from "../diagnostics/suggest.js";
import { recipeCodes } from "./codes.js";
import { keyRules, type KeyRule } from "./fields.js";
import { duplicateKey } from "./parse.js";
import {
  isNull,
  type Entry,
  type MapTree,
  type Path,
  type Tree,
} from "./tree.js";

type Schema = z.core.$ZodType;

/** What a schema takes below it, with wrappers removed and the sides of unions joined. */
interface Outline {
  keys: Map<string, Schema>;
  free?: { rule: KeyRule; value: Schema };
  item?: Schema;
}

const outlines = new WeakMap<Schema, Outline>();

function outlineOf(schema: Schema): Outline {
  let outline = outlines.get(schema);
  if (!outline) {
    outline = { keys: new Map() };
    trace(schema, outline);
    outlines.set(schema, outline);
  }
  return outline;
}

function trace(schema: Schema, outline: Outline): void {
  const { def } = (schema as z.core.$ZodTypes)._zod;
  if ("innerType" in def) trace(def.innerType, outline);
  else if (def.type === "pipe") {
    trace(def.in._zod.def.type === "transform" ? def.out : def.in, outline);
  } else if (def.type === "union") {
    for (const option of def.options) trace(option, outline);
  } else if (def.type === "array") outline.item = def.element;
  else if (def.type === "record") {
    const rule = keyRules.get(def.keyType) ?? {};
    outline.free = { rule, value: def.valueType };
  } else if (def.type === "object") {
    for (const [key, value] of Object.entries(def.shape)) {
      if (!outline.keys.has(key)) outline.keys.set(key, value);
    }
  }
}

function schemaBelow(schema: Schema, key: string | number): Schema | undefined {
  const { keys, free, item } = outlineOf(schema);
  return typeof key === "number" ? item : (keys.get(key) ?? free?.value);
}

export function schemaAt(schema: Schema, path: Path): Schema | undefined {
  return path.reduce<Schema | undefined>(
    (above, key) => above && schemaBelow(above, key),
    schema,
  );
}

/** The fixed keys of a section. */
export function keysOf(schema: Schema): string[] {
  return [...outlineOf(schema).keys.keys()];
}

export function spellKey(schema: Schema, typed: string): string {
  const { keys, free } = outlineOf(schema);
  if (keys.has(typed)) return typed;
  const kebab = typed.replaceAll("_", "-");
  return keys.has(kebab) ? kebab : (free?.rule.spell?.(typed) ?? typed);
}

/**
 * Gives every key its one spelling, so that `time_limit` in one file merges with `time-limit`
 * in another. Reports and drops keys that cannot be right.
 */
export function respell(
  tree: MapTree,
  schema: Schema,
  log: DiagnosticLog,
): MapTree {
  const outline = outlineOf(schema);
  const { keys, free } = outline;
  if (keys.size === 0 && !free) return tree;

  const entries = new Map<string, Entry>();
  for (const [typed, { keyPlace, value }] of tree.entries) {
    const key = spellKey(schema, typed);
    // A word that has no value at all shares its key's place, and has been reported.
    if (value.place === keyPlace && isNull(value)) continue;
    const fault = keys.has(key)
      ? undefined
      : faultOf(key, { keyPlace, value }, outline);
    if (fault) {
      log.add(fault);
      continue;
    }
    const first = entries.get(key);
    if (first) log.add(duplicateKey(key, first.keyPlace, keyPlace));
    const below = schemaBelow(schema, key);
    entries.set(key, { keyPlace, value: respellValue(value, below, log) });
  }
  return { ...tree, entries };
}

/** The schema never sees a key that is set to null, so a mistake in one must be caught here. */
function faultOf(
  key: string,
  { keyPlace, value }: Entry,
  { keys, free }: Outline,
): Diagnostic | undefined {
  if (free?.rule.pattern?.test(key) === false) {
    const message = `\`${key}\` is not a valid name here`;
    return diagnose(
      recipeCodes["bad-name"],
      keyPlace,
      message,
      `use ${free.rule.form}`,
    );
  }
  if (value.kind !== "scalar" || !isNull(value)) return undefined;
  if (!free) {
    const hint = didYouMean(key, keys.keys());
    return diagnose(
      recipeCodes["unknown-key"],
      keyPlace,
      `unknown key \`${key}\``,
      hint,
    );
  }
  if (value.text !== "") return undefined;
  return diagnose(
    recipeCodes["ambiguous-value"],
    keyPlace,
    `\`${key}\` has no value, which could mean to set it or to remove it`,
    'give it a value, such as `true` or `""`, or write `null` to remove it',
  );
}

function respellValue(
  tree: Tree,
  schema: Schema | undefined,
  log: DiagnosticLog,
): Tree {
  if (!schema || tree.kind === "scalar") return tree;
  if (tree.kind === "map") return respell(tree, schema, log);
  const { item } = outlineOf(schema);
  return { ...tree, items: tree.items.map((t) => respellValue(t, item, log)) };
}
