import { distance } from "fastest-levenshtein";

const LONGEST_NAME = 200;

/** The candidate that `typed` is a typo of, if there is one. */
export function nearest(
  typed: string,
  candidates: Iterable<string>,
): string | undefined {
  if (typed.length > LONGEST_NAME) return undefined;
  const wanted = fold(typed);
  let best: string | undefined;
  let bestCost = (wanted.length <= 5 ? 1 : wanted.length <= 14 ? 2 : 3) + 1;
  for (const candidate of candidates) {
    const cost = editCost(wanted, fold(candidate));
    if (cost < bestCost) [best, bestCost] = [candidate, cost];
  }
  return best;
}

/** A hint for an unknown name: the nearest candidate, else a short list of them. */
export function didYouMean(
  typed: string,
  candidates: Iterable<string>,
): string | undefined {
  const all = [...candidates];
  const near = nearest(typed, all);
  if (near !== undefined) return `did you mean \`${near}\`?`;
  if (all.length === 0 || all.length > 40) return undefined;
  return `use one of: ${all.join(", ")}`;
}

function fold(name: string): string {
  return name.toLowerCase().replaceAll(/[-_\s]/g, "");
}

function editCost(a: string, b: string): number {
  const edits = distance(a, b);
  // Two swapped letters are one typo, though they are two edits.
  return edits === 2 && sortedLetters(a) === sortedLetters(b) ? 1 : edits;
}

function sortedLetters(word: string): string {
  return word.split("").sort().join("");
}
