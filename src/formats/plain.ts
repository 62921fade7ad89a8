import stringWidth from "fast-string-width";

const NAMED_ESCAPES: Record<string, string> = {
  "\n": "\\n",
  "\r": "\\r",
  "\t": "\\t",
};

/** Text for one line of a terminal or a comment: control characters are spelt out. */
export function visible(text: string): string {
  return text.replaceAll(
    /[\p{Cc}\u2028\u2029\ufeff]/gu,
    (character) => NAMED_ESCAPES[character] ?? unicodeEscape(character),
  );
}

export function unicodeEscape(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
}

/** `1104674816` becomes `1,104,674,816`. Loading Intl for this would cost more than a job does. */
export function grouped(value: number): string {
  return String(value).replace(/^-?\d+/, (whole) =>
    whole.replaceAll(/\B(?=(\d{3})+$)/g, ","),
  );
}

export function plural(count: number, one: string, many = `${one}s`): string {
  return `${grouped(count)} ${count === 1 ? one : many}`;
}

/** `a`, `a and b`, `a, b and c`. */
export function listed(items: readonly string[], conjunction = "and"): string {
  if (items.length < 2) return items.join("");
  return `${items.slice(0, -1).join(", ")} ${conjunction} ${items.at(-1)}`;
}

/** Seconds in the form that recipes use: `90s`, `30m`, `2h`. */
export function formatDuration(seconds: number): string {
  if (seconds % 3600 === 0) return `${seconds / 3600}h`;
  return seconds % 60 === 0 ? `${seconds / 60}m` : `${seconds}s`;
}

/** An estimate, with no more digits than it deserves: `40 s`, `12 min`, `2.5 h`. */
export function roughDuration(seconds: number): string {
  if (seconds < 55) return `${Math.max(10, Math.round(seconds / 10) * 10)} s`;
  if (seconds < 5970) return `${Math.round(seconds / 60)} min`;
  return `${grouped(Number((seconds / 3600).toPrecision(2)))} h`;
}

/** Columns that text takes in a fixed-width font. */
export function displayWidth(text: string): number {
  // Most text is ASCII, for which the library takes far longer.
  return /^[ -~]*$/.test(text) ? text.length : stringWidth(text);
}
