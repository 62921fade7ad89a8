// `{expand: ...}` in a seat: text that Compose fills in from the stack's .env.
import { composeText } from "../../formats/compose.js";
import type { SeatWithFlags } from "../model.js";

export type Expandable = string | { readonly expand: string };

/** `${NAME}`, alone or with one of Compose's operators, as in `${NAME:-default}`. */
export const REFERENCE = /\$\{([A-Za-z_]\w*)(:?[-+?][^{}$]*)?\}/g;

export function composeValue(value: Expandable): string {
  if (typeof value === "string") return composeText(value);
  const dollars = new RegExp(`${REFERENCE.source}|\\$`, "g");
  return value.expand.replaceAll(dollars, (found) =>
    found === "$" ? "$$" : found,
  );
}

/** The flag reader hands a map on as JSON. */
export function expandableOf(word: string): Expandable {
  const quoted =
    /^\{\s*"expand"\s*:\s*("(?:[^"\\\p{Cc}]|\\["\\/bfnrt]|\\u[\da-f]{4})*")\s*\}$/u.exec(
      word,
    )?.[1];
  return quoted ? { expand: JSON.parse(quoted) as string } : word;
}

export function composeWord(word: string): string {
  return composeValue(expandableOf(word));
}

export function shownValue(value: Expandable): string {
  return typeof value === "string" ? value : value.expand;
}

/** The variables that have no default, and so must be set on the host. */
export function neededVariables({
  settings,
  flags,
}: Pick<SeatWithFlags, "settings" | "flags">): string[] {
  const values = [
    ...Object.values(settings.env ?? {}),
    ...(settings.volumes ?? []),
    ...flags.flatMap(({ argv }) => argv.map(expandableOf)),
  ];
  const names = values
    .flatMap((value) =>
      typeof value === "string" ? [] : [...value.expand.matchAll(REFERENCE)],
    )
    .flatMap(([, name = "", operator = ":?"]) =>
      operator.startsWith(":?") ? name : [],
    );
  return [...new Set(names)];
}
