import type { RecipeReader } from "../../recipe/reader.js";
import { versionRank } from "../version.js";
import { Catalogue } from "./catalogue.js";
import v26 from "./catalogues/0.26.0.json?raw";
import v35 from "./catalogues/0.35.0.json?raw";
import { joinSpecs, type CatalogueFile, type FlagSpecs } from "./spec.js";
import { loadUserCatalogues } from "./user-catalogues.js";

/** Oldest first. Each stays text until a recipe needs it. */
const SHIPPED = { "0.26.0": v26, "0.35.0": v35 };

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
      () => (JSON.parse(text) as CatalogueFile).flags,
      () => everyRelease,
    ),
  ]),
);

/** The shipped catalogues, and a project's own from `recipes/vllm/`. */
export class Catalogues {
  readonly #byVersion: Map<string, Catalogue>;
  readonly #any: Catalogue;

  constructor(reader: RecipeReader) {
    const users = loadUserCatalogues(reader).map(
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
    if (version === undefined) return this.#any;
    let closest = this.#byVersion.get(version.replace(/^v/, ""));
    if (closest) return closest;
    let least = Infinity;
    for (const [other, catalogue] of this.#byVersion) {
      const gap = Math.abs(versionRank(other) - versionRank(version));
      // On a tie the later one wins, which is the user's own or the newer.
      if (gap <= least) [closest, least] = [catalogue, gap];
    }
    return closest ?? this.#any;
  }
}

function joinAll(catalogues: Catalogue[]): FlagSpecs {
  return catalogues.map(({ specs }) => specs).reduce(joinSpecs);
}
