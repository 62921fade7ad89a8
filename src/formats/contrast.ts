// Long values, cut so that a reader can hold two against each other.
const LONGEST = 400;

export function clipped(text: string): string {
  return text.length > LONGEST ? `${text.slice(0, LONGEST)}…` : text;
}

/** Of long texts, drops most of the start that they share, so that the difference is in sight. */
export function differingParts(before: string, after: string): string[] {
  let shared = 0;
  while (shared < before.length && before[shared] === after[shared]) shared++;
  return [before, after].map((text) =>
    shared > 100 ? `…${text.slice(shared - 30)}` : text,
  );
}
