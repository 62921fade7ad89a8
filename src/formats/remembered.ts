const MOST_KEPT = 2000;

/** A pure function that keeps its answers. The jobs of a project mostly ask the same. */
export function remembered<Given extends unknown[], Answer>(
  answer: (...given: Given) => Answer,
  keyOf: (...given: Given) => string = (...given) => JSON.stringify(given),
): (...given: Given) => Answer {
  const answers = new Map<string, Answer>();
  return (...given) => {
    const key = keyOf(...given);
    if (answers.has(key)) return answers.get(key) as Answer;
    const known = answer(...given);
    if (answers.size < MOST_KEPT) answers.set(key, known);
    return known;
  };
}

/** The same, where the first argument is known by its identity. Its answers go when it does. */
export function rememberedFor<
  Owner extends object,
  Given extends unknown[],
  Answer,
>(
  answer: (owner: Owner, ...given: Given) => Answer,
): (owner: Owner, ...given: Given) => Answer {
  const owners = new WeakMap<Owner, (...given: Given) => Answer>();
  return (owner, ...given) => {
    const own =
      owners.get(owner) ??
      remembered((...rest: Given) => answer(owner, ...rest));
    owners.set(owner, own);
    return own(...given);
  };
}
