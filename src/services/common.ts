/** The items that every list has, and what is left of each list. Items are the same where their keys are. */
export function splitCommon<Item>(
  lists: readonly (readonly Item[])[],
  keyOf: (item: Item) => string,
): { common: Item[]; own: Item[][] } {
  const keys = lists.map((list) => list.map(keyOf));
  const shared = new Set(keys[0]);
  for (const others of keys) {
    for (const key of shared) if (!others.includes(key)) shared.delete(key);
  }
  const pick = (list: number, isShared: boolean): Item[] =>
    (lists[list] ?? []).filter(
      (_, at) => shared.has(keys[list]?.[at] ?? "") === isShared,
    );
  return { common: pick(0, true), own: lists.map((_, at) => pick(at, false)) };
}
