// Compares any two pieces of JSON, so that a key with no wording of its own still shows.
import { isDeepStrictEqual } from "node:util";
import { distinct } from "../formats/stored/lists.js";
import { isFields, type Fields } from "../formats/stored/values.js";
import { condense, firstFew, type Change } from "./change.js";

/** Stands for a flag that has no value. */
export const BARE = Symbol("bare");

export type Pair<Value = Fields> = readonly [before: Value, after: Value];

/** The keys by which an item of a list is known, such as an EPP plugin. */
const IDENTITIES = ["name", "pluginRef", "type"];
const SHORT_LIST = 60;

export function both<From, To>(
  [before, after]: Pair<From>,
  convert: (side: From) => To,
): Pair<To> {
  return [convert(before), convert(after)];
}

export function at(pair: Pair, key: string): Pair<unknown> {
  return both(pair, (side) =>
    Object.hasOwn(side, key) ? side[key] : undefined,
  );
}

export function without(pair: Pair, ...keys: string[]): Pair {
  return both(pair, (side) =>
    Object.fromEntries(Object.entries(side).filter(([k]) => !keys.includes(k))),
  );
}

/** `prefix` starts each subject, such as `env `. */
export function compareFields(
  scope: string,
  pair: Pair,
  prefix = "",
): Change[] {
  return distinct(pair.flatMap((side) => Object.keys(side))).flatMap((key) =>
    compareValues(scope, prefix + key, at(pair, key)),
  );
}

export function compareValues(
  scope: string,
  subject: string,
  pair: Pair<unknown>,
): Change[] {
  const [before, after] = pair;
  if (isDeepStrictEqual(before, after)) return [];
  if (isFields(before) && isFields(after)) {
    return compareFields(scope, [before, after], subject && `${subject}.`);
  }
  const itemised =
    Array.isArray(before) && Array.isArray(after)
      ? compareLists(scope, subject, [before, after])
      : [];
  if (itemised.length > 0) return itemised;
  const plain = both(pair, textOfValue);
  // Such as 1 and "1".
  const [was, is] =
    plain[0] === plain[1] ? both(pair, (v) => JSON.stringify(v)) : plain;
  return [{ scope, subject, before: was, after: is }];
}

/**
 * Compares what two sets of like things have in common, such as a role's processes.
 * A change that not all of them share names those that have it.
 */
export function compareMembers(
  [before, after]: Pair<ReadonlyMap<string, Fields>>,
  compare: (pair: Pair) => Change[],
): Change[] {
  const common = [...after].filter(([name]) => before.has(name));
  const entries = common.flatMap(([name, member]) =>
    compare([before.get(name) ?? {}, member]).map((change) => ({
      change,
      owners: [name],
    })),
  );
  return condense(entries, () => 2).map(({ change, owners }) =>
    owners.length === common.length
      ? change
      : { ...change, scope: `${change.scope} (${firstFew(owners, 3)})` },
  );
}

export function keyed(
  records: readonly Fields[],
  keyOf: (record: Fields) => unknown,
): Map<string, Fields> {
  return new Map(records.map((record) => [String(keyOf(record)), record]));
}

function textOfValue(value: unknown): string | undefined {
  if (value === BARE) return "";
  if (typeof value === "string" && /^\S(?:.*\S)?$/s.test(value)) return value;
  const isWords =
    Array.isArray(value) && value.length > 0 && value.every(isWord);
  return isWords ? value.join(", ") : JSON.stringify(value);
}

function isWord(value: unknown): boolean {
  return typeof value === "number" || typeof value === "string";
}

/** Nothing where the two lists are better shown whole. */
function compareLists(
  scope: string,
  subject: string,
  lists: Pair<unknown[]>,
): Change[] {
  const [before, after] = both(lists, byIdentity);
  if (before && after) return compareNamed(scope, subject, [before, after]);
  const isShort = lists.every((l) => JSON.stringify(l).length <= SHORT_LIST);
  if (isShort || !lists.flat().every(isWord)) return [];
  const only = (own: unknown[], other: unknown[]): string | undefined => {
    const others = new Set(other);
    const items = own.filter((item) => !others.has(item));
    return items.length > 0 ? textOfValue(items) : undefined;
  };
  const [old, fresh] = lists;
  return [
    { scope, subject, before: only(old, fresh), after: undefined },
    { scope, subject, before: undefined, after: only(fresh, old) },
  ].filter((change) => change.before ?? change.after);
}

function byIdentity(list: unknown[]): Map<string, Fields> | undefined {
  if (!list.every(isFields)) return undefined;
  const named = keyed(list, (item) =>
    IDENTITIES.map((key) => item[key]).find(isWord),
  );
  return named.size === list.length && !named.has("undefined")
    ? named
    : undefined;
}

function compareNamed(
  scope: string,
  subject: string,
  sides: Pair<Map<string, Fields>>,
): Change[] {
  const names = distinct(sides.flatMap((side) => [...side.keys()]));
  const orders = both(sides, (side) =>
    [...side.keys()].filter((name) => sides.every((s) => s.has(name))),
  );
  const compareItem = (name: string): Change[] => {
    const items = both(sides, (side) => side.get(name));
    // An item that comes or goes with nothing but its name needs no more said.
    const isBare =
      items.includes(undefined) &&
      Object.keys(items[0] ?? items[1] ?? {}).length === 1;
    const shown = isBare ? both(items, (item) => item && BARE) : items;
    return compareValues(scope, `${subject}[${name}]`, shown);
  };
  return [
    ...names.flatMap(compareItem),
    ...compareValues(scope, `order of ${subject}`, orders),
  ];
}
