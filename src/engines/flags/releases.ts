// The catalogues of a program that reads its flags with Python's own argparse.
import { versionRank } from "../version.js";
import { Catalogue } from "./catalogue.js";
import type { Dialect } from "./dialect.js";
import type { FlagSpecs } from "./spec.js";

/** Whether `version` is that release, as against a preview of it or another. */
export function isRelease(version: string, release: string): boolean {
  const bare = version.replace(/^v/, "");
  return (
    bare === release ||
    (/^[\d.]+(?:post\d+)?$/.test(bare) &&
      versionRank(bare) === versionRank(release))
  );
}

export class Releases {
  readonly #dialect: Dialect;
  readonly #loaders: ReadonlyMap<string, () => FlagSpecs>;
  readonly #made = new Map<string | undefined, Catalogue>();

  /** The first of `loaders` serves a recipe that names no version. */
  constructor(
    program: string,
    loaders: Iterable<readonly [string, () => FlagSpecs]>,
    addYourBuild = "if your build has it, allow this warning",
  ) {
    this.#dialect = { program, addYourBuild, isPlain: true };
    this.#loaders = new Map(loaders);
  }

  /** The catalogue of a version, else the closest one, which then only warns of a name. */
  for(version: string | undefined): Catalogue {
    const made = this.#made.get(version) ?? this.#make(version);
    this.#made.set(version, made);
    return made;
  }

  #make(version = [...this.#loaders.keys()][0] ?? ""): Catalogue {
    const entries = new Map([...this.#loaders].map((e) => [e[0], e]));
    const [release, load] = closestTo(version, entries);
    const catalogue: Catalogue = new Catalogue(
      `${this.#dialect.program} ${release}`,
      load,
      () => catalogue,
      { ...this.#dialect, isOtherVersion: !isRelease(version, release) },
    );
    return catalogue;
  }
}

export function closestTo<Found>(
  version: string,
  catalogues: ReadonlyMap<string, Found>,
): Found {
  const exact = catalogues.get(version.replace(/^v/, ""));
  if (exact) return exact;
  const gapTo = (other: string): number =>
    Math.abs(versionRank(other) - versionRank(version));
  // On a tie the later one wins, which is the user's own or the newer.
  return [...catalogues].reduce((best, next) =>
    gapTo(next[0]) <= gapTo(best[0]) ? next : best,
  )[1];
}
