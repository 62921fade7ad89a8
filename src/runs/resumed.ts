// A run that resumes another is read as one with it.
import { fieldsOf, recordsOf, textOf } from "../formats/stored/values.js";
import { placesOfResumed } from "./find.js";
import { narrowed } from "./kept.js";
import type { Run } from "./runs.js";
import { causeOf, lowScoreOf } from "./state.js";

/** The run that each resumed run came from, where that was found. */
export function predecessorsOf(runs: readonly Run[]): Map<Run, Run> {
  const byPath = new Map(runs.map((run) => [run.folder.path, run]));
  return new Map(
    runs.flatMap((run) => {
      const [earlier] = placesOfResumed(run.folder).flatMap(
        (path) => byPath.get(path) ?? [],
      );
      return earlier ? [[run, earlier] as const] : [];
    }),
  );
}

/** The last run of each chain, with all that it kept of those before it. */
export function joinResumed(runs: readonly Run[]): Run[] {
  const predecessors = predecessorsOf(runs);
  const resumed = new Set(predecessors.values());
  return runs
    .filter((run) => !resumed.has(run))
    .map((run) => whole(run, predecessors));
}

export function whole(run: Run, predecessors: ReadonlyMap<Run, Run>): Run {
  // A set's loop also visits what is added to it, and so ends even if folders were renamed into a circle.
  const chain = new Set([run]);
  for (const link of chain) chain.add(predecessors.get(link) ?? link);
  const parts = [...chain].reverse();
  const all = parts.reduce((sum, next) => joined(...narrowed(sum, next)));
  return { ...all, parts };
}

/** The folder of an earlier run that this one needs, and that was not found. */
export function missingPartOf(run: Run): string | undefined {
  return textOf((run.parts?.[0] ?? run).status.resumes);
}

function joined(earlier: Run, later: Run): Run {
  const entries = recordsOf(later.status.points);
  const redone = new Set([
    ...entries.map(({ result }) => result),
    ...later.results.map(({ name }) => name),
  ]);
  const results = earlier.results.filter(({ name }) => !redone.has(name));
  // A later score says nothing of the engine that gave these points.
  const reason =
    lowScoreOf(earlier) ??
    (earlier.status.isUnreadable ? causeOf(earlier) : undefined);
  const kept = new Map(
    recordsOf(earlier.status.points).map((entry) => [entry.result, entry]),
  );
  for (const { name } of reason ? results : []) {
    kept.set(name, {
      ...kept.get(name),
      result: name,
      state: "failed",
      reason,
    });
  }
  const isOverruled =
    fieldsOf(later.status.eval).state === "passed" ||
    lowScoreOf(later) !== undefined ||
    !earlier.status.eval;
  return {
    ...later,
    status: {
      ...later.status,
      points: [
        ...[...kept.values()].filter(({ result }) => !redone.has(result)),
        ...entries,
      ],
      // A score that was too low stands until one is high enough.
      eval: isOverruled ? later.status.eval : earlier.status.eval,
    },
    results: [...results, ...later.results],
    scores: new Map([...earlier.scores, ...later.scores]),
  };
}
