import type { EngineShape } from "../../engines/engine.js";
import type { WorkSettings } from "../schema.js";

const DEFAULT_CONCURRENCY = 64;

export function evalConcurrency(settings: WorkSettings): number | undefined {
  if (!settings.eval) return undefined;
  const highest = Math.max(0, ...concurrenciesOf(settings));
  return settings.eval.concurrency ?? (highest || DEFAULT_CONCURRENCY);
}

/** Of every workload. */
function concurrenciesOf({
  benchmark,
  benchmarks = {},
}: WorkSettings): number[] {
  return [benchmark, ...Object.values(benchmarks)].flatMap(
    (own) => own?.concurrency ?? [],
  );
}

/** The content of `meta_env.json`, under InferenceX's names, for its tools to read. */
export function evalMetadata(
  settings: WorkSettings,
  model: string,
  shapes: readonly EngineShape[],
): object {
  const { benchmark } = settings;
  return {
    conc: evalConcurrency(settings),
    model,
    is_multinode: true,
    ...(benchmark?.isl &&
      benchmark.osl && { isl: `${benchmark.isl}`, osl: `${benchmark.osl}` }),
    ...Object.fromEntries(shapes.flatMap(shapeMetadata)),
  };
}

function shapeMetadata(shape: EngineShape): [string, number][] {
  const prefix = shape.role === "aggregated" ? "" : `${shape.role}_`;
  return [
    [`${prefix}tp`, shape.tp],
    [`${prefix}pp`, shape.pp],
    [`${prefix}ep`, shape.expertParallel ? shape.tp * shape.dp : 1],
    [`${prefix}num_workers`, shape.workers],
  ];
}
