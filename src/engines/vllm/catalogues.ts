import type { RecipeReader } from "../../recipe/reader.js";
import { closestTo } from "../flags/releases.js";
import { Catalogue } from "../flags/catalogue.js";
import v26 from "./catalogues/0.26.0.json?raw";
import v35 from "./catalogues/0.35.0.json?raw";
import v36 from "./catalogues/0.36.0.json?raw";
import bench26 from "./catalogues/bench-0.26.0.json?raw";
import bench35 from "./catalogues/bench-0.35.0.json?raw";
import bench36 from "./catalogues/bench-0.36.0.json?raw";
import { joinSpecs, specsIn, type FlagSpecs } from "../flags/spec.js";
import { loadUserCatalogues } from "../flags/user-catalogues.js";

/** Oldest first. Each stays text until a recipe needs it. */
const SHIPPED = { "0.26.0": v26, "0.35.0": v35, "0.36.0": v36 };

const everyRelease: Catalogue = new Catalogue(
  `vLLM ${Object.keys(SHIPPED).join(" or ")}`,
  () => joinAll([...shipped.values()]),
  () => everyRelease,
);

const shipped = new Map(
  Object.entries(SHIPPED).map(([version, text]) => [
    version,
    new Catalogue(
      `vLLM ${version}`,
      () => specsIn(text),
      () => everyRelease,
    ),
  ]),
);

/** The flags that `vllm bench serve` has in any shipped release. */
export const benchCatalogue: Catalogue = new Catalogue(
  "`vllm bench serve`",
  () => [bench26, bench35, bench36].map(specsIn).reduce(joinSpecs),
  () => benchCatalogue,
);

/** The shipped catalogue that is closest to a version. With no version, all of them as one. */
export function shippedCatalogue(version?: string): Catalogue {
  return version === undefined ? everyRelease : closestTo(version, shipped);
}

/** The shipped catalogues, and a project's own from `recipes/vllm/`. */
export class Catalogues {
  readonly #byVersion: Map<string, Catalogue>;
  readonly #any: Catalogue;

  constructor(reader: RecipeReader) {
    const users = loadUserCatalogues(reader, "vllm").map(
      ({ version, flags }): [string, Catalogue] => [
        version,
        new Catalogue(
          `vLLM ${version}`,
          () => flags,
          () => this.#any,
        ),
      ],
    );
    this.#byVersion = new Map([...shipped, ...users]);
    this.#any =
      users.length === 0
        ? everyRelease
        : new Catalogue(
            `vLLM ${[...this.#byVersion.keys()].join(" or ")}`,
            () => joinAll([...users.map(([, user]) => user), everyRelease]),
            () => this.#any,
          );
  }

  /** The catalogue of a version, else the closest one. With no version, all of them as one. */
  for(version: string | undefined): Catalogue {
    return version === undefined
      ? this.#any
      : closestTo(version, this.#byVersion);
  }
}

function joinAll(catalogues: Catalogue[]): FlagSpecs {
  return catalogues.map(({ specs }) => specs).reduce(joinSpecs);
}
