// A job's engine and router, and the defaults that follow from them.
import type { Engine } from "../engines/engine.js";
import { ENGINES } from "../engines/index.js";
import type { FrontEnd } from "../frontends/frontend.js";
import { FRONT_ENDS } from "../frontends/index.js";
import type { Recipe } from "../recipe/recipe.js";
import { isNull, treeAt, type Path } from "../recipe/tree.js";
import type { BenchmarkSettings } from "../workloads/schema.js";
import type { JobSettings, ReadSettings } from "./schema/job.js";

export interface EngineAndRouter {
  readonly engine: Engine<JobSettings>;
  readonly frontEnd: FrontEnd<JobSettings>;
  /** The job's own, merged over those that it inherits from its cluster. */
  readonly settings: JobSettings;
}

export function engineAndRouterOf(
  recipe: Recipe,
  read: ReadSettings,
): EngineAndRouter {
  const engine = engineNamed(read.engine);
  const wanted = read.router.kind ?? engine.defaults.router;
  const frontEnd =
    FRONT_ENDS.find(({ kind }) => kind === wanted) ?? FRONT_ENDS[0];

  // A version is that of the engine or the router in force where it was written, which a nearer layer may switch.
  const engineAt = (key: string): EngineAndRouter["engine"] =>
    engineNamed(choiceAt(recipe, key, ["engine"]));
  const routerAt = (key: string): string =>
    choiceAt(recipe, key, ["router", "kind"]) ?? engineAt(key).defaults.router;
  const withClient = (
    path: Path,
    given: BenchmarkSettings,
  ): BenchmarkSettings =>
    recipe.has([...path, "client"])
      ? given
      : {
          ...given,
          client: engine.defaults.client as BenchmarkSettings["client"],
        };
  const { benchmark, benchmarks } = read;
  const settings = {
    ...read,
    "engine-version":
      engineAt("engine-version") === engine
        ? read["engine-version"]
        : undefined,
    "router-version":
      routerAt("router-version") === wanted
        ? read["router-version"]
        : undefined,
    router: { ...read.router, kind: frontEnd.kind },
    benchmark: benchmark && withClient(["benchmark"], benchmark),
    benchmarks:
      benchmarks &&
      Object.fromEntries(
        Object.entries(benchmarks).map(([name, given]) => [
          name,
          withClient(["benchmarks", name], given),
        ]),
      ),
  };
  return { engine, frontEnd, settings };
}

function engineNamed(wanted: string | undefined): EngineAndRouter["engine"] {
  return ENGINES.find(({ name }) => name === wanted) ?? ENGINES[0];
}

/** What `choice` was in the layer that set `key`. */
function choiceAt(
  recipe: Recipe,
  key: string,
  choice: Path,
): string | undefined {
  const tree = recipe.layers
    .slice(0, recipe.layerOf([key]) + 1)
    .map((layer) => treeAt(layer, choice))
    .findLast(Boolean);
  return tree?.kind === "scalar" && !isNull(tree)
    ? tree.text.trim().toLowerCase()
    : undefined;
}
