// One changed setting, and how many like it are said as one.
import { clipped, differingParts } from "../formats/contrast.js";
import { distinct, groupsOf } from "../formats/stored/lists.js";
import { markdownCode } from "../formats/markdown.js";

export interface Change {
  /** The part of the job or host: `decode`, `routing`, a seat. */
  readonly scope: string;
  readonly subject: string;
  /** Undefined where it was absent, and empty for a flag with no value. */
  readonly before: string | undefined;
  readonly after: string | undefined;
}

/** A change, and the jobs or processes that have it. */
export interface Shared {
  readonly change: Change;
  readonly owners: readonly string[];
}

const VALUES_SHOWN = 4;

/** `decode: --max-num-seqs 64 → 96`, all of it as code. */
export function changeMarkdown(change: Change): string {
  const { scope, subject, before, after } = change;
  const code = (value: string): string =>
    markdownCode([`${scope}:`, subject, value].filter(Boolean).join(" "));
  if (before !== undefined && after !== undefined) {
    return code(differingParts(before, after).map(valueText).join(" → "));
  }
  if (before === after) return `${code("")} changed`;
  const verb = before === undefined ? "added" : "removed";
  return `${code(clipped(after ?? before ?? ""))} ${verb}`;
}

/** Equal changes become one. So do a setting's changes that end alike, or that number more than `most`. */
export function condense(
  entries: readonly Shared[],
  most: (change: Change) => number,
): Shared[] {
  const settings = groupsOf(entries, (e) => [e.change.scope, e.change.subject]);
  return settings.flatMap((setting) => {
    const ends = groupsOf(setting, ({ change }) => [change.after]);
    const variants = ends.flatMap((alike) => {
      const starts = groupsOf(alike, ({ change }) => [change.before]);
      return starts.length > 2 ? [alike] : starts;
    });
    const isTooMany = variants.length > most(setting[0].change);
    return (isTooMany ? [setting] : variants).map(merged);
  });
}

/** `a, b, c and 5 more`. */
export function firstFew(items: readonly string[], most: number): string {
  if (items.length <= most + 1) return items.join(", ");
  return `${items.slice(0, most).join(", ")} and ${items.length - most} more`;
}

function merged(entries: readonly [Shared, ...Shared[]]): Shared {
  const side = (key: "before" | "after"): string | undefined => {
    const values = distinct(entries.map(({ change }) => change[key]));
    return values.length > 1
      ? firstFew(values.map(valueText), VALUES_SHOWN)
      : values[0];
  };
  return {
    change: {
      ...entries[0].change,
      before: side("before"),
      after: side("after"),
    },
    owners: distinct(entries.flatMap(({ owners }) => owners)),
  };
}

function valueText(value: string | undefined): string {
  return value === undefined ? "(unset)" : clipped(value) || "(no value)";
}
