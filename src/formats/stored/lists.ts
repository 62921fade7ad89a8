/** The items that share a key, in the order in which each key first occurs. */
export function groupsOf<Item>(
  items: Iterable<Item>,
  keyOf: (item: Item) => unknown,
): [Item, ...Item[]][] {
  const groups = new Map<string, [Item, ...Item[]]>();
  for (const item of items) {
    const key = JSON.stringify(keyOf(item));
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return [...groups.values()];
}

export function distinct<Item>(items: Iterable<Item>): Item[] {
  return [...new Set(items)];
}

export function sum(numbers: readonly number[]): number {
  return numbers.reduce((total, number) => total + number, 0);
}

/** Sorts `job-2` before `job-10`, the same in every locale. */
export function byName(a: string, b: string): number {
  if (a === b) return 0;
  const [x, y] = [padded(a), padded(b)];
  return Number(x > y) - Number(x < y);
}

function padded(name: string): string {
  return name.replaceAll(/\d+/g, (digits) => digits.padStart(20, "0"));
}
