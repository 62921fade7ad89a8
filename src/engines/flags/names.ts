import { listed } from "../../formats/plain.js";
import { flagCodes } from "./codes.js";
import type { Catalogue, Meaning } from "./catalogue.js";
import { otherEnginesFlag } from "./counterparts.js";
import type { Fault } from "./fault.js";
import { isInOtherRelease, longhandOf, typoOf } from "./typos.js";

/** A flag's name as far as it can be told. There is no spec for a flag that no catalogue has. */
export interface Resolution extends Omit<Meaning, "spec"> {
  readonly spec?: Meaning["spec"];
  readonly fault?: Fault;
}

/** What took the place of flags that are gone. */
const SUCCESSORS: readonly (readonly [RegExp, string])[] = [
  [/^--rope-(?:scaling|theta)$/, "`rope_parameters` in `hf-overrides`"],
  [/^--guided-decoding-/, "`structured-outputs-config`"],
  [/^--(?:eplb-(?!config)|num-redundant-experts$)/, "`eplb-config`"],
  [
    /^--(?:cuda-graph-sizes|max-seq-len-to-capture)$/,
    "`max-cudagraph-capture-size`",
  ],
  [/^--(?:speculative-model|num-speculative-tokens)$/, "`speculative-config`"],
  [/^--enable-reasoning$/, "`reasoning-parser` alone"],
  [/^--task$/, "`runner` and `convert`"],
];

const resolved = new WeakMap<Catalogue, Map<string, Resolution>>();

/** `spelling` has its dashes in front, and no underscore, value or dotted tail. */
export function resolveName(
  spelling: string,
  catalogue: Catalogue,
): Resolution {
  const known = resolved.get(catalogue) ?? new Map<string, Resolution>();
  resolved.set(catalogue, known);
  const resolution =
    known.get(spelling) ??
    catalogue.find(spelling) ??
    resolveInexact(spelling, catalogue);
  known.set(spelling, resolution);
  return resolution;
}

function resolveInexact(spelling: string, catalogue: Catalogue): Resolution {
  const everyRelease = catalogue.everyRelease();
  const elsewhere = everyRelease.find(spelling);
  if (elsewhere) return { ...elsewhere, fault: unknown(spelling, catalogue) };

  const { isPlain, isOtherVersion } = catalogue.dialect;
  if (!isPlain && isInOtherRelease(spelling.replace(/^--no-/, "--")))
    return unknownFlag(spelling, catalogue);

  const longer = [...catalogue.meanings].filter(([other]) =>
    other.startsWith(spelling),
  );
  const [first] = longer;
  // vLLM would complete `--max-num-seq` too, but nobody shortens a name by a letter on purpose.
  if (first && longer.length === 1 && first[0].length > spelling.length + 2) {
    return first[1];
  }

  const meant = meantSpelling(spelling, everyRelease);
  const meaning = meant === undefined ? undefined : everyRelease.find(meant);
  const stranger = unknownFlag(spelling, catalogue);
  const foreign = otherEnginesFlag(spelling, catalogue, meaning !== undefined);
  if (foreign) return { ...stranger, fault: foreign };
  if (meaning) {
    const hint = `did you mean \`${meant}\`?`;
    return isOtherVersion
      ? { ...stranger, fault: { ...unknown(spelling, catalogue), hint } }
      : { ...meaning, fault: misspelt(spelling, catalogue, hint) };
  }
  if (/\s|\w--\w/.test(spelling)) {
    const hint = "a flag's name holds no space and no `--`: part the words";
    return { ...stranger, fault: misspelt(spelling, catalogue, hint) };
  }
  if (longer.length < 2 || isOtherVersion) return stranger;
  const names = longer.slice(0, 6).map(([other]) => `\`${other}\``);
  const hint = `write it in full, such as ${listed(names, "or")}`;
  return { ...stranger, fault: misspelt(spelling, catalogue, hint) };
}

export function unknownFlag(
  spelling: string,
  catalogue: Catalogue,
): Resolution {
  return {
    name: spelling.replace(/^--?(?:no-)?/, ""),
    negated: spelling.startsWith("--no-"),
    fault: unknown(spelling, catalogue),
  };
}

function meantSpelling(
  spelling: string,
  catalogue: Catalogue,
): string | undefined {
  const positive = spelling.replace(/^--no-/, "--");
  if (catalogue.find(positive)) return positive;
  // `--tp` is `-tp` with a dash too many.
  if (catalogue.find(spelling.slice(1))) return spelling.slice(1);
  const known = [...catalogue.meanings.keys()];
  return typoOf(spelling, known) ?? longhandOf(spelling, known);
}

function misspelt(
  spelling: string,
  { dialect }: Catalogue,
  hint: string,
): Fault {
  const message = `${dialect.program} has no flag \`${spelling}\``;
  return { code: flagCodes["misspelt-flag"], message, hint };
}

function unknown(spelling: string, { label, dialect }: Catalogue): Fault {
  const message = `\`${spelling}\` is not a flag of ${label}`;
  const successor =
    !dialect.isPlain && SUCCESSORS.find(([gone]) => gone.test(spelling))?.[1];
  const otherwise = dialect.isStock
    ? "the image would refuse it: remove it, or use an image that has it"
    : dialect.addYourBuild;
  const hint = successor
    ? `newer releases have ${successor} in its place; ${otherwise}`
    : otherwise;
  const code = flagCodes["unknown-flag"];
  return {
    code: dialect.isStock
      ? { ...code, severity: "error", isWaivable: true }
      : code,
    message,
    hint,
  };
}
