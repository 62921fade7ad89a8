// The flags of a command line that rigsmith did not write. They are read as vLLM would, and not judged.
import { flagCodes } from "./codes.js";
import type { Catalogue } from "./catalogue.js";
import { mentionsInArgv } from "./from-extra-args.js";
import { gatherJson } from "./gather.js";
import type { Mention } from "./mention.js";

export interface PassedFlag {
  /** As typed, with dashes for underscores. */
  readonly spelling: string;
  /** Its first value. A switch has `true` or `false`, and dotted keys the JSON that they add up to. */
  readonly text: string;
}

/** By full name. The last mention counts. */
export function passedFlags(
  argv: readonly string[],
  catalogue: Catalogue,
): Map<string, PassedFlag> {
  const mentions = mentionsInArgv(argv, catalogue);
  const flags = new Map<string, PassedFlag>();
  for (const mention of mentions) {
    const name = nameOf(mention, catalogue);
    const keys = mentions.filter((m) => m.tail && m.flag.name === name);
    const text = keys.length > 0 ? gatherJson(keys) : textOf(mention);
    flags.set(name, { spelling: mention.spelling, text });
  }
  return flags;
}

/** Every word that is read as this flag, for a script that must find it on a host. */
export function spellingsOf(name: string, catalogue: Catalogue): string[] {
  const starts = Array.from(name, (_, at) => `--${name.slice(0, at + 1)}`);
  const aliases = catalogue.find(`--${name}`)?.spec.aliases ?? [];
  return [...aliases, ...starts].filter((spelling) =>
    passedFlags([spelling], catalogue).has(name),
  );
}

/** A typo must not pass for the flag that was meant. */
function nameOf({ flag, spelling }: Mention, catalogue: Catalogue): string {
  if (flag.fault?.code !== flagCodes["misspelt-flag"]) return flag.name;
  const isNearlyWhole = [1, 2].some(
    (lost) => spelling === `--${flag.name.slice(0, -lost)}`,
  );
  // vLLM completes `--max-num-seq`, and wrappers take `--tp` for `-tp`.
  return isNearlyWhole || catalogue.find(spelling.slice(1))
    ? flag.name
    : spelling.replace(/^-+/, "");
}

function textOf({ flag: { spec, negated }, value }: Mention): string {
  if (spec?.kind === "boolean") return String(!negated);
  if (typeof value !== "boolean") return [value].flat()[0] ?? "";
  return spec && spec.arity !== "?" ? "" : String(value);
}
