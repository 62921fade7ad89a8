// What another build makes of the same commands.
import { visible } from "../formats/plain.js";
import { buildOf, type Finding } from "./report.js";

const WIDTH = 60;

/** The resolved settings that both builds have and that differ. Commands with the same changes share a list. */
export function describeChanges(
  before: readonly Finding[],
  after: readonly Finding[],
): string {
  const lists = new Map<string, string[]>();
  for (const [at, old] of before.entries()) {
    const next = after[at];
    if (!old.resolved || !next?.resolved) continue;
    const lines = Object.entries(old.resolved).flatMap(([name, value]) => {
      const [was, is] = [value, next.resolved?.[name]].map((v) =>
        JSON.stringify(v),
      );
      return was && is && was !== is
        ? `  ${name}: ${differing(was, is)} -> ${differing(is, was)}`
        : [];
    });
    const list = [
      `from ${buildOf(old)} to ${buildOf(next)}:`,
      ...(lines.length > 0 ? lines : ["  no setting changes"]),
    ].join("\n");
    const { recipe, name } = old.subject;
    lists.set(list, [...(lists.get(list) ?? []), `${recipe.name} ${name}`]);
  }
  return [...lists]
    .map(([list, names]) => `${visible(names.join(", "))}, ${list}\n\n`)
    .join("");
}

/** Of a long value, the part in which it starts to differ from the other. */
function differing(text: string, other: string): string {
  if (text.length <= WIDTH) return text;
  let at = 0;
  while (at < text.length && text[at] === other[at]) at++;
  const from = Math.max(0, at - WIDTH / 3);
  const part = text.slice(from, from + WIDTH);
  return `${from > 0 ? "…" : ""}${part}${from + WIDTH < text.length ? "…" : ""}`;
}
