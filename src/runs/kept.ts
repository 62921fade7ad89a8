// What a resumed run takes over from those before it.
import { basename } from "node:path";
import { itemsOf, recordsOf } from "../formats/stored/values.js";
import type { Run } from "./runs.js";

/** The two, ready to be joined: `earlier` with only the steps that `later` kept. */
export function narrowed(earlier: Run, later: Run): [Run, Run] {
  const file = later.folder.files.find(
    ({ path }) => basename(path) === "resume.json",
  );
  // The first releases wrote none, and kept all.
  if (!file) return [earlier, later];
  const kept = new Set(
    file.content.kind === "resume" ? itemsOf(file.content.fields.kept) : [],
  );
  const { status, results, scores, record } = earlier;
  // A run that was refused on its nodes has the record of a machine that measured nothing.
  const isIdle = kept.size > 0 && later.results.length === 0;
  return [
    {
      ...earlier,
      status: {
        ...status,
        points: recordsOf(status.points).filter((p) => kept.has(p.result)),
        eval: kept.has("eval") ? status.eval : null,
      },
      results: results.filter(({ name }) => kept.has(name)),
      scores: kept.has("eval") ? scores : new Map(),
    },
    isIdle ? { ...later, record } : later,
  ];
}
