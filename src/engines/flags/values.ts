import { didYouMean } from "../../diagnostics/suggest.js";
import { grouped } from "../../formats/plain.js";
import { flagCodes } from "./codes.js";
import type { Dialect } from "./dialect.js";
import type { Fault } from "./fault.js";
import { readVllmFloat, readVllmInteger, readVllmSize } from "./numbers.js";
import type { ValueSpec } from "./spec.js";
import { typoOf } from "./typos.js";

/** A value's place in a command line, and what is known of it. */
export interface Slot {
  /** For messages: `--max-model-len`, `--compilation-config.mode`. */
  readonly label: string;
  readonly spec: ValueSpec;
  /** The build that the spec comes from. */
  readonly build: string;
  readonly dialect: Dialect;
  /** The spec with what any release knows. Asked for only once something is amiss. */
  readonly inAnyRelease: () => ValueSpec | undefined;
}

const NUMBERS = {
  integer: { read: readVllmInteger, form: "a whole number" },
  number: { read: readVllmFloat, form: "a number" },
  size: {
    read: readVllmSize,
    form: "a whole number or a size that vLLM can read",
  },
};

// What another version of a program may take for a number.
const MAY_BE_READ = /^(?:none|auto|\d+(?:\.\d+)?(?:[kmgt]i?)?)$/i;

const WITHIN_RANGE = "keep within that, or leave it out for the default";

export function badValue(message: string, hint: string): Fault {
  return { code: flagCodes["bad-flag-value"], message, hint };
}

/** The fault, if any, of a number or a choice. */
export function checkScalar(value: string, slot: Slot): Fault | undefined {
  const { spec, label, build, dialect } = slot;
  if (spec.none && (value === "None" || value === "")) return undefined;
  if (spec.auto && /^(?:auto|-1)$/i.test(value)) return undefined;
  if (spec.kind === "text") return checkChoice(value, slot);
  if (!(spec.kind in NUMBERS)) return undefined;

  const { read, form } = NUMBERS[spec.kind as keyof typeof NUMBERS];
  const number = read(value);
  if (
    number === undefined &&
    dialect.isOtherVersion &&
    MAY_BE_READ.test(value)
  ) {
    const message = `\`${label}\` must be ${form} in ${build}, but is \`${value}\``;
    return {
      code: flagCodes["unknown-flag-value"],
      message,
      hint: dialect.addYourBuild,
    };
  }
  if (number === undefined) {
    const message = `\`${label}\` must be ${form}, but is ${value === "" ? "empty" : `\`${value}\``}`;
    return badValue(
      message,
      numberHint(value, spec) ?? "write one number, in digits",
    );
  }
  if (spec.kind === "size" && number < (spec.auto ? 1 : 0)) {
    const rule = spec.auto ? "above 0, or `auto`" : "at least 0";
    return badValue(
      `\`${label}\` must be ${rule}, but is ${value}`,
      WITHIN_RANGE,
    );
  }
  if (spec.choices?.includes(String(number)) === false) {
    const choices = spec.choices.toSorted((a, b) => Number(a) - Number(b));
    const hint = `use one of: ${choices.join(", ")}`;
    return badValue(`\`${label}\` cannot be ${value}`, hint);
  }
  return checkRange(number, slot);
}

function numberHint(value: string, { kind }: ValueSpec): string | undefined {
  if (value.includes("$")) return "nothing is expanded here: write the number";
  const [, amount, unit = "", suffix = ""] =
    /^(\d+(?:\.\d+)?)\s*([kmgt])(i?b?)$/i.exec(value) ?? [];
  if (amount === undefined) return undefined;
  const isDecimal =
    suffix.toLowerCase() === "b" || /^[a-z]$/.test(unit + suffix);
  const power = "kmgt".indexOf(unit.toLowerCase()) + 1;
  const plain = Math.trunc(Number(amount) * (isDecimal ? 1000 : 1024) ** power);
  return kind === "size"
    ? `write \`${plain}\`. vLLM reads \`22G\` as binary and \`5.5g\` as decimal, but neither \`5.5G\` nor \`22GiB\``
    : `this flag takes no unit: write \`${plain}\``;
}

function checkRange(number: number, { spec, label }: Slot): Fault | undefined {
  const { min, max, above, below } = spec;
  if (
    number >= (min ?? -Infinity) &&
    number <= (max ?? Infinity) &&
    (above === undefined || number > above) &&
    (below === undefined || number < below)
  ) {
    return undefined;
  }
  const rules = Object.entries({
    "at least": min,
    above,
    "at most": max,
    below,
  })
    .flatMap(([rule, bound]) =>
      bound === undefined ? [] : `${rule} ${grouped(bound)}`,
    )
    .join(" and ");
  const isPercentage = (max ?? below) === 1 && number >= 5 && number <= 100;
  return badValue(
    `\`${label}\` must be ${rules}, but is ${grouped(number)}`,
    isPercentage ? `it is a fraction: write \`${number / 100}\`` : WITHIN_RANGE,
  );
}

function checkChoice(value: string, slot: Slot): Fault | undefined {
  const { spec, label, build, dialect } = slot;
  if (!spec.choices || isChoice(value, spec)) return undefined;
  // A class path, or the number of an enum's member.
  if (spec.open && /\w[.:][A-Za-z]|^\d+$/.test(value)) return undefined;

  const anywhere = slot.inAnyRelease() ?? spec;
  const meant = isChoice(value, anywhere)
    ? undefined
    : typoOf(value, anywhere.choices ?? spec.choices);
  if (meant !== undefined && !dialect.isOtherVersion) {
    return {
      code: flagCodes["misspelt-flag-value"],
      message: `\`${label}\` cannot be \`${value}\``,
      hint: `did you mean \`${meant}\`?`,
      word: value,
    };
  }
  const others = didYouMean(value, spec.choices);
  return {
    code: flagCodes["unknown-flag-value"],
    message: `\`${value}\` is not a choice of \`${label}\` in ${build}`,
    hint: others ?? dialect.addYourBuild,
    word: value,
  };
}

function isChoice(value: string, { choices = [], folds }: ValueSpec): boolean {
  if (choices.includes(value)) return true;
  const folded = value.toLowerCase().replaceAll("-", "_");
  return !!folds && choices.some((choice) => choice.toLowerCase() === folded);
}
