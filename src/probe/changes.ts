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
        ? `  ${name}: ${short(was)} -> ${short(is)}`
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

function short(text: string): string {
  const half = WIDTH / 2;
  return text.length > WIDTH
    ? `${text.slice(0, half)}…${text.slice(-half)}`
    : text;
}
