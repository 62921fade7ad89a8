import type { RecipeReader } from "../../recipe/reader.js";
import { Releases, specsIn, type FlagSpecs } from "../flags/index.js";
import { loadUserCatalogues } from "../flags/user-catalogues.js";
import { versionRank } from "../version.js";
import v0516 from "./catalogues/0.5.16.json?raw";
import v101 from "./catalogues/1.0.1.json?raw";

type Loader = readonly [string, () => FlagSpecs];

/** The release whose source the rules were read from. */
export const RELEASE = "0.5.16";

/** Whether a version is 1.0 or later, which dropped flags that the plan and recipes use. */
export function isSinceOne(version = RELEASE): boolean {
  return versionRank(version) >= versionRank("1.0");
}

/** Its parser takes any number, and the engine then runs out of memory. */
const RANGES: FlagSpecs = {
  "mem-fraction-static": { kind: "number", above: 0, max: 1 },
};

const SHIPPED: Loader[] = [
  [RELEASE, () => ({ ...specsIn(v0516), ...RANGES })],
  ["1.0.1", () => ({ ...specsIn(v101), ...RANGES })],
];

function releasesOf(own: Loader[]): Releases {
  return new Releases(
    "SGLang",
    [...SHIPPED, ...own],
    "if your build has it, allow this warning, or add the build's flags with `rigsmith import sglang-help`",
  );
}

export const shippedReleases = releasesOf([]);

const projects = new WeakMap<RecipeReader, Releases>();

/** The shipped catalogues, and a project's own from `recipes/sglang/`. */
export function sglangReleases(reader: RecipeReader): Releases {
  const known =
    projects.get(reader) ??
    releasesOf(
      loadUserCatalogues(reader, "sglang").map(({ version, flags }) => [
        version,
        () => flags,
      ]),
    );
  projects.set(reader, known);
  return known;
}
