const MOST_KEPT = 2000;

/** A pure function that keeps its answers. The jobs of a project mostly ask the same. */
export function remembered<Given extends unknown[], Answer>(
  answer: (...given: Given) => Answer,
  keyOf: (...given: Given) => string = (...given) => JSON.stringify(given),
): (...given: Given) => Answer {
  const answers = new Map<string, Answer>();
  return (...given) => {
    const key = keyOf(...given);
    const known = answers.get(key) ?? answer(...given);
    if (answers.size < MOST_KEPT) answers.set(key, known);
    return known;
  };
}
