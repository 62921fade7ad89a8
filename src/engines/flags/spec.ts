/** The number that a catalogue file of today's form carries. */
export const CATALOGUE_FORMAT = 1;

export const KINDS = [
  "boolean",
  "integer",
  "number",
  "size",
  "text",
  "json",
  "json-or-text",
] as const;

/** What a flag takes, or a key of its JSON value. */
export interface ValueSpec {
  readonly kind: (typeof KINDS)[number];
  readonly choices?: readonly string[];
  /** Plugins may add to the choices. */
  readonly open?: boolean;
  /** Case does not matter in a choice. */
  readonly folds?: boolean;
  /** Also takes `None`. */
  readonly none?: boolean;
  /** Also takes `auto` and `-1`. */
  readonly auto?: boolean;
  readonly min?: number;
  readonly max?: number;
  readonly above?: number;
  readonly below?: number;
  readonly keys?: Readonly<Record<string, ValueSpec>>;
}

export interface FlagSpec extends ValueSpec {
  /** Other spellings, with their dashes. */
  readonly aliases?: readonly string[];
  /** The spellings that turn a boolean off. */
  readonly negations?: readonly string[];
  /** As in argparse. Absent for exactly one value. */
  readonly arity?: "?" | "+" | "*";
  /** Is given once for each value. */
  readonly repeats?: boolean;
}

export type FlagSpecs = Readonly<Record<string, FlagSpec>>;

export interface CatalogueFile {
  readonly format: typeof CATALOGUE_FORMAT;
  readonly version: string;
  readonly flags: FlagSpecs;
}

/** Looks a user's word up without meeting what every object inherits, such as `constructor`. */
export function own<Value>(
  table: Readonly<Record<string, Value>> | undefined,
  key: string,
): Value | undefined {
  return table && Object.hasOwn(table, key) ? table[key] : undefined;
}

/** Specs that let pass whatever either side does. The newer side decides kinds. */
export function joinSpecs(older: FlagSpecs, newer: FlagSpecs): FlagSpecs {
  const joined = { ...older, ...newer };
  for (const name of Object.keys(older)) {
    const [a, b] = [older[name], own(newer, name)];
    if (!a || !b) continue;
    // A run reads a few flags of some hundreds, so each is joined when it is first read.
    let spec: FlagSpec | undefined;
    Object.defineProperty(joined, name, {
      get: () => (spec ??= joinSpec(a, b)),
    });
  }
  return joined;
}

function joinSpec(a: FlagSpec, b: FlagSpec): FlagSpec {
  return {
    ...b,
    aliases: union(a.aliases, b.aliases),
    negations: union(a.negations, b.negations),
    choices: union(a.choices, b.choices),
    open: a.open || b.open || !a.choices || !b.choices,
    none: a.none || b.none,
    min: loosest(Math.min, a.min, b.min),
    above: loosest(Math.min, a.above, b.above),
    max: loosest(Math.max, a.max, b.max),
    below: loosest(Math.max, a.below, b.below),
    keys: a.keys && b.keys ? joinSpecs(a.keys, b.keys) : b.keys,
  };
}

function union(
  a: readonly string[] | undefined,
  b: readonly string[] | undefined,
): readonly string[] | undefined {
  return a && b ? [...new Set([...a, ...b])] : (a ?? b);
}

// A bound that only one release states is still a bound: the other fails later, and less clearly.
function loosest(
  pick: (a: number, b: number) => number,
  a: number | undefined,
  b: number | undefined,
): number | undefined {
  return a === undefined || b === undefined ? (a ?? b) : pick(a, b);
}

export function specsIn(text: string): FlagSpecs {
  return (JSON.parse(text) as CatalogueFile).flags;
}
