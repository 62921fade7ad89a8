// `{expand: ...}` in a seat: text that Compose fills in from the stack's .env.
import { composeText } from "../../formats/compose.js";
import {
  REFERENCE,
  expandableOf,
  type Expandable,
} from "../../recipe/environment.js";
import type { SeatWithFlags } from "../model.js";

export function composeValue(value: Expandable): string {
  if (typeof value === "string") return composeText(value);
  const dollars = new RegExp(`${REFERENCE.source}|\\$`, "g");
  return value.expand.replaceAll(dollars, (found) =>
    found === "$" ? "$$" : found,
  );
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
