import type * as z from "zod";
import { didYouMean, nearest } from "../diagnostics/suggest.js";
import { listed } from "../formats/plain.js";
import { recipeCodes } from "./codes.js";
import type { Recipe } from "./recipe.js";
import { keysOf, schemaAt, spellKey } from "./spelling.js";
import { pathText, type Path } from "./tree.js";

/** Reports a key with what was probably meant, which is then not reported again as missing. */
export function reportUnknownKey(
  recipe: Recipe,
  schema: z.ZodType,
  section: Path,
  key: string,
): void {
  const known = keysAt(schema, section);
  const unset = known.filter((other) => !recipe.has([...section, other]));
  const homes = homesOf(schema, section, key);
  // A typo in a key that is set already does not mean its plural.
  const plural = `${nearest(key, known)}s`;
  const meant =
    nearest(
      key,
      unset.filter((other) => other !== plural),
    ) ?? unset.find((other) => other.startsWith(`${key}-`));

  let hint = didYouMean(key, known) ?? "remove it";
  if (homes.length > 0) {
    const places = homes.map((home) =>
      home.length > 1 ? `\`${pathText(home)}\`` : "the top level",
    );
    hint = `move it to ${listed(places, "or")}`;
    const [home = []] = homes;
    if (homes.length === 1 && !recipe.has(home)) recipe.discard(home);
  } else if (meant) {
    hint = `did you mean \`${meant}\`?`;
    // Any key might have come from the file that was to be extended.
    recipe.discard(meant === "extends" ? [] : [...section, meant]);
  } else if (known.includes("args") && !nearest(key, known)) {
    hint = `put a flag under \`args\`, or ${hint}`;
  }
  recipe.report(
    recipeCodes["unknown-key"],
    [...section, key],
    `unknown key \`${key}\`${section.length > 0 ? ` in \`${pathText(section)}\`` : ""}`,
    hint,
    { key: true },
  );
}

function keysAt(schema: z.ZodType, section: Path): string[] {
  const below = schemaAt(schema, section);
  return below ? keysOf(below) : [];
}

/** Where a key would be right with one level of indentation more or less. */
function homesOf(schema: z.ZodType, section: Path, key: string): Path[] {
  const sections = [
    ...(section.length > 0 ? [section.slice(0, -1)] : []),
    ...keysAt(schema, section).map((child) => [...section, child]),
  ];
  return sections.flatMap((other) => {
    const below = schemaAt(schema, other);
    const spelt = below && spellKey(below, key);
    return spelt && keysOf(below).includes(spelt) ? [[...other, spelt]] : [];
  });
}
