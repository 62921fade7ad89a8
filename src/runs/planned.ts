// The workloads and points that a run's plan lists.
import {
  fieldsOf,
  numberOf,
  recordsOf,
  textOf,
  type Fields,
} from "../formats/stored/values.js";
import type { Run } from "./runs.js";

/** Only points of one workload compete for the Pareto frontier. */
export interface Workload {
  readonly name: string | undefined;
  readonly model: string | undefined;
  readonly isl: number | undefined;
  readonly osl: number | undefined;
  /** What else shapes its requests, in words. */
  readonly traits: readonly string[];
  /** Its mean lengths, where they alone tell it from another. */
  readonly measured?: string;
}

/** The default `random-range-ratio`, which goes without saying. */
const USUAL_RATIO = 0.8;

export function benchmarksOf({ plan }: Run): Fields[] {
  return recordsOf([plan.benchmark, plan.benchmarks].flat());
}

/** Plans from before there was a choice name neither. A folder of bare results does not say. */
export function stackOf({
  plan,
}: Run): Record<"engine" | "router", string | null> {
  if (!plan.processes) return { engine: null, router: null };
  return {
    engine: textOf(plan.engine) ?? "vllm",
    router: textOf(fieldsOf(plan.router).kind) ?? "llm-d",
  };
}

export function plannedPoints(
  run: Run,
): { benchmark: Fields; point: Fields }[] {
  return benchmarksOf(run).flatMap((benchmark) =>
    recordsOf(benchmark.points).map((point) => ({ benchmark, point })),
  );
}

export function workloadOf(
  { plan, metadata, results }: Run,
  benchmark: Fields,
  own: Fields = {},
): Workload {
  const length = (key: string): number | undefined =>
    numberOf(benchmark[key]) ?? (Number(metadata[key]) || undefined);
  const rate = numberOf(benchmark.requestRate);
  const shared = numberOf(benchmark.sharedPrefix);
  const ratio = numberOf(benchmark.randomRangeRatio) ?? USUAL_RATIO;
  return {
    name: textOf(benchmark.name),
    model:
      textOf(fieldsOf(plan.model).name) ??
      textOf(own.model_id) ??
      textOf(results[0]?.result.model_id),
    isl: length("isl"),
    osl: length("osl"),
    traits: [
      fieldsOf(benchmark.dataset).path,
      ratio !== USUAL_RATIO && `range ratio ${ratio}`,
      benchmark.chatTemplate && "chat template",
      rate && `${rate} requests/s`,
      shared && `${numberOf(benchmark.prefixes) ?? 1} × ${shared} shared`,
    ].flatMap((trait) => textOf(trait) ?? []),
  };
}

export function workloadText({
  name,
  model,
  isl,
  osl,
  traits,
  measured,
}: Workload): string {
  const lengths = isl && osl ? [`${isl} in`, `${osl} out`] : [];
  return (
    (name ? `${name}: ` : "") +
    [model ?? "unnamed model", ...lengths, ...traits, measured ?? []]
      .flat()
      .join(", ")
  );
}

/** For a table's column: as little as tells these workloads apart. */
export function shortNames(
  all: readonly Workload[],
): (workload: Workload) => string {
  const hasOneModel = new Set(all.map(({ model }) => model)).size < 2;
  return ({ name, model, isl, osl, traits, measured }) => {
    const own = name
      ? [name]
      : [...(isl && osl ? [`${isl}/${osl}`] : []), ...traits];
    return (
      [...(hasOneModel || !model ? [] : [model]), ...own, measured ?? []]
        .flat()
        .join(", ") || "-"
    );
  };
}
