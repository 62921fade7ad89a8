import { distance } from "fastest-levenshtein";
import { nearest } from "../../diagnostics/suggest.js";

/**
 * The known name that `typed` is a slip of the fingers away from. Names that differ in a number or
 * in a whole short word are relatives, not slips: `deepseek_v4` and `deepseek_v3`, `min` and `max`.
 */
export function slipOf(
  typed: string,
  known: Iterable<string>,
): string | undefined {
  return nearest(
    typed,
    [...known].filter((name) => !areRelatives(typed, name)),
  );
}

function areRelatives(a: string, b: string): boolean {
  if (a.replaceAll(/\D/g, "") !== b.replaceAll(/\D/g, "")) return true;
  const [wordsOfA, wordsOfB] = [wordsOf(a), wordsOf(b)];
  const onlyA = wordsOfA.filter((word) => !wordsOfB.includes(word)).join("");
  const onlyB = wordsOfB.filter((word) => !wordsOfA.includes(word)).join("");
  const edits = distance(onlyA, onlyB);
  return edits * 2 > Math.max(onlyA.length, onlyB.length);
}

function wordsOf(name: string): string[] {
  return name.toLowerCase().split(/[-_]+/);
}
