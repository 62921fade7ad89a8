// A job's workloads, as `benchmark` or `benchmarks` gives them.
import type { Recipe } from "../recipe/recipe.js";
import { treeAt, type Path } from "../recipe/tree.js";

/** What an engine or a front end may read of a workload. */
export interface Requests {
  readonly client: string;
  /** Those listed: none under a search of it, or where rates have no cap. */
  readonly concurrency: readonly number[];
  readonly args?: unknown;
  readonly "extra-args"?: unknown;
  readonly isl?: number;
  readonly osl?: number;
  readonly "random-range-ratio": number;
  readonly "chat-template"?: boolean;
  readonly dataset?: { readonly format: string };
  readonly profile?: number;
}

export function isTrace({ dataset }: Pick<Requests, "dataset">): boolean {
  return dataset?.format === "trace" || dataset?.format === "mooncake";
}

/** Its points count conversations, whose turns only the client knows. */
export function isConversations({
  dataset,
}: Pick<Requests, "dataset">): boolean {
  return dataset?.format === "weka";
}

export interface WorkloadKeys<Settings = Requests> {
  readonly benchmark?: Settings;
  readonly benchmarks?: Readonly<Record<string, Settings>>;
}

export interface Workload<Settings = Requests> {
  /** Undefined for that of `benchmark`. */
  readonly name: string | undefined;
  readonly path: Path;
  readonly settings: Settings;
}

/** In the order of the recipe, which an object does not keep for names such as `1024`. */
export function workloadsOf<Settings>(
  recipe: Recipe,
  { benchmark, benchmarks }: WorkloadKeys<Settings>,
): Workload<Settings>[] {
  const tree = benchmarks && treeAt(recipe.tree, ["benchmarks"]);
  const names = tree?.kind === "map" ? [...tree.entries.keys()] : [];
  return [
    ...(benchmark
      ? [{ name: undefined, path: ["benchmark"], settings: benchmark }]
      : []),
    ...names.flatMap((name) => {
      const settings = benchmarks?.[name];
      return settings ? { name, path: ["benchmarks", name], settings } : [];
    }),
  ];
}
