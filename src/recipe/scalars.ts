import type { Code } from "../diagnostics/diagnostic.js";
import { grouped } from "../formats/plain.js";
import { recipeCodes } from "./codes.js";

/** Why a value cannot be taken. `reason` reads on from the key's name: "must be a number". */
export class Refusal {
  readonly code: Code;
  readonly reason: string;
  readonly hint: string | undefined;

  constructor(code: Code, reason: string, hint?: string) {
    this.code = code;
    this.reason = reason;
    this.hint = hint;
  }
}

const KIB = 1024;
export const MIB = 1024 ** 2;
export const GIB = 1024 ** 3;

const DECIMAL = /^[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?$/i;
const IN_THOUSANDS =
  /^[-+]?[1-9]\d{0,2}(?:([,_\s'])\d{3})(?:\1\d{3})*(?:\.\d+)?$/;

/** Reads `12`, `0.5`, `1e3`, `1,104,674,816` and `1_000`. */
export function readNumber(typed: string): number | Refusal {
  const text = typed.trim();
  if (/^0\d+$/.test(text) && Number(text) > 9) {
    return ambiguous(
      `is \`${text}\`, which some YAML readers take as octal`,
      "leave out the leading zero",
    );
  }
  if (IN_THOUSANDS.test(text)) return Number(text.replaceAll(/[,_\s']/g, ""));
  if (DECIMAL.test(text) && Number.isFinite(Number(text))) return Number(text);
  if (/^[-+]?\d+,\d+$/.test(text)) {
    return ambiguous(
      `is \`${text}\`, whose comma could be a decimal mark or part two numbers`,
      `for a fraction, write \`${text.replace(",", ".")}\``,
    );
  }
  return wrongType("a number", typed);
}

export function readBoolean(typed: string): boolean | Refusal {
  const match = /^(?:(true|yes|on|y)|false|no|off|n)$/i.exec(typed.trim());
  return match ? match[1] !== undefined : wrongType("true or false", typed);
}

/** Bytes, from `22 GiB`, `3840mib` or a plain number. */
export function readSize(typed: string): number | Refusal {
  const [, amount = "", unit = ""] =
    /^(.*[\d.])\s*([a-z]*)$/is.exec(typed.trim()) ?? [];
  const [, prefix, binary] = /^(?:([kmgt])(i)?b?|b|bytes?|)$/i.exec(unit) ?? [];
  const number = readNumber(amount);
  const isUnit = prefix !== undefined || /^(?:b|bytes?|)$/i.test(unit);
  if (number instanceof Refusal && /\d,\d/.test(amount)) return number;
  if (number instanceof Refusal || !isUnit) {
    return wrongType("a size such as `22 GiB` or `3840 MiB`", typed);
  }
  if (number < 0) return badValue(`must not be negative, but is \`${typed}\``);

  const power = prefix ? "kmgt".indexOf(prefix.toLowerCase()) + 1 : 0;
  const bytes = Math.floor(number * KIB ** power);
  if (prefix && !binary) {
    return ambiguous(
      `is \`${typed}\`, which could be ${grouped(bytes)} or ${grouped(Math.floor(number * 1000 ** power))} bytes`,
      `write \`${amount} ${prefix.toUpperCase()}iB\`, or the bytes`,
    );
  }
  if (power === 0 && !Number.isInteger(number)) {
    return badValue(`has no unit: \`${typed}\``, `write \`${amount} GiB\``);
  }
  if (power <= 2 && /^[1-9]\d{0,2}\.\d{3}$/.test(amount)) {
    return ambiguous(
      `is \`${typed}\`, whose point could be a decimal or a thousands mark`,
      "write it without the point",
    );
  }
  return Number.isSafeInteger(bytes)
    ? bytes
    : badValue(`is too large: \`${typed}\``);
}

const SECONDS_IN = { ms: 0.001, s: 1, m: 60, h: 3600, d: 86_400 };
const DURATION_PART =
  /(\d+(?:\.\d+)?|\.\d+)\s*(?:(ms(?:ecs?)?|milliseconds?)|(s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:(?:ou)?rs?)?|d(?:ays?)?))(?![a-z])\s*/gy;

/** Whole seconds, from `90s`, `30m`, `1h30m`, `2 hours` or `1:30:00`. */
export function readDuration(typed: string): number | Refusal {
  const seconds = readSeconds(typed, "`90s`, `30m` or `2h`", "minutes", "m");
  if (seconds instanceof Refusal) return seconds;
  return seconds >= 1 && seconds <= 3650 * SECONDS_IN.d
    ? Math.round(seconds)
    : badValue(`must be between a second and ten years, but is \`${typed}\``);
}

/** Seconds, from `30ms` or `1.5s`. */
export function readLatency(typed: string): number | Refusal {
  const seconds = readSeconds(typed, "`30ms` or `1.5s`", "milliseconds", "ms");
  if (seconds instanceof Refusal) return seconds;
  return seconds > 0 && seconds <= SECONDS_IN.d
    ? Number(seconds.toPrecision(12))
    : badValue(`must be above 0 and at most a day, but is \`${typed}\``);
}

/** A bare number could be seconds or `otherUnit`. */
function readSeconds(
  typed: string,
  examples: string,
  otherUnit: string,
  otherSymbol: string,
): number | Refusal {
  const text = typed
    .trim()
    .toLowerCase()
    .replace(/^(\d+):([0-5]\d):([0-5]\d)$/, "$1h$2m$3s");
  if (/^\d+(?:\.\d+)?$/.test(text) && Number(text) > 0) {
    return ambiguous(
      `is \`${text}\`, which could be seconds or ${otherUnit}`,
      `add a unit: \`${text}s\` or \`${text}${otherSymbol}\``,
    );
  }
  let [seconds, read] = [0, 0];
  for (const [part, amount, milli, unit = ""] of text.matchAll(DURATION_PART)) {
    const symbol = (milli ? "ms" : unit[0]) as keyof typeof SECONDS_IN;
    seconds += Number(amount) * SECONDS_IN[symbol];
    read += part.length;
  }
  return read === text.length && text !== ""
    ? seconds
    : badValue(`must be a duration such as ${examples}, but is \`${typed}\``);
}

export function badValue(reason: string, hint?: string): Refusal {
  return new Refusal(recipeCodes["bad-value"], reason, hint);
}

export function ambiguous(reason: string, hint: string): Refusal {
  return new Refusal(recipeCodes["ambiguous-value"], reason, hint);
}

function wrongType(expected: string, typed: string): Refusal {
  const reason = `must be ${expected}, but is \`${typed}\``;
  return new Refusal(recipeCodes["wrong-type"], reason);
}
