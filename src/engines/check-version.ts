// Whether a job's or a seat's image, engine and version agree, and whether rigsmith knows that version.
import type { Recipe } from "../recipe/recipe.js";
import type { Path } from "../recipe/tree.js";
import { engineCodes } from "./codes.js";
import type { KnownReleases } from "./engine.js";
import { readImage } from "./image.js";
import { compareVersions, isNewerThan } from "./version.js";

/** A value of the recipe, with the key to report it at. */
interface Given {
  readonly text: string | undefined;
  readonly path: Path;
}

export interface VersionClaims {
  readonly engine: { readonly name: string; readonly known: KnownReleases };
  readonly image: Given;
  readonly stated: Given;
  /** What to do about an image of another engine. */
  readonly hintFor: (engine: string) => string;
}

const MISMATCH = engineCodes["image-mismatch"];
const UNKNOWN = engineCodes["unknown-version"];

export function checkVersion(
  recipe: Recipe,
  { engine, image, stated, hintFor }: VersionClaims,
): void {
  const { program, newest } = engine.known;
  const read = readImage(image.text);
  const key = `\`${stated.path.at(-1)}\``;
  const shown = `\`${image.text}\``;
  if (read && read.engine !== engine.name) {
    const message = `${shown} is an image of \`${read.engine}\`, but the engine is \`${engine.name}\``;
    recipe.report(MISMATCH, image.path, message, hintFor(read.engine));
    return;
  }
  const tagged = read?.isOfficial ? read.version : undefined;
  if (
    stated.text &&
    tagged &&
    /^\d/.test(tagged) &&
    compareVersions(stated.text, tagged) !== 0
  ) {
    const message = `${key} is \`${stated.text}\`, but ${shown} holds ${program} ${tagged}`;
    const hint = `change the image, or remove ${key}: the tag then gives the version`;
    recipe.report(MISMATCH, stated.path, message, hint);
    return;
  }
  const version = stated.text ?? read?.version;
  const allow = "or add `allow: [unknown-version]`";
  if (version && isNewerThan(version, newest)) {
    recipe.report(
      UNKNOWN,
      stated.text ? stated.path : image.path,
      `rigsmith's rules are those of ${program} up to ${newest}, so for \`${version}\` they only warn`,
      "ask that build with `rigsmith probe`, and add `allow: [unknown-version]`",
    );
  } else if (stated.text && read?.isMoving) {
    const message = `${shown} changes with each pull, so it may not be the ${program} ${stated.text} that is checked`;
    const hint = `use a release's tag or a digest, ${allow}`;
    recipe.report(UNKNOWN, image.path, message, hint);
  } else if (!version && read?.isOfficial) {
    const message = `${shown} does not say which release of ${program} it holds`;
    recipe.report(UNKNOWN, image.path, message, `set ${key}, ${allow}`);
  }
}
