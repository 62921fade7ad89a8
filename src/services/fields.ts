// The recipe keys that engines, front ends and clients bring.
import type * as z from "zod";
import * as field from "../recipe/fields.js";
import { badValue } from "../recipe/scalars.js";

/** One word of a program's command line. */
export const commandWord = field.anyText.superRefine((word, context) => {
  const [, flag, value] = /^(--?[A-Za-z][\w-]*) +(\S.*)$/.exec(word) ?? [];
  if (flag === undefined) return;
  const refusal = badValue(
    `would reach the program as the one word \`${word}\``,
    `list \`${flag}\` and \`${value}\` apart`,
  );
  context.addIssue({ code: "custom", params: { refusal } });
});

// A path that starts with `~` would name a folder called "~": no shell reads it.
// One that starts with `-` would be taken for a flag.
export const nodePath = field.matching(
  /^[^-~\p{Cc}]\P{Cc}*$/u,
  "a path on one line, without a leading `~` or `-`",
);

export function basePort(
  port: number,
  description: string,
): z.ZodDefault<typeof field.port> {
  return field.port.default(port).describe(description);
}

export type SettingsOf<Shape extends z.ZodRawShape> = z.output<
  z.ZodObject<Shape>
>;

/** By where they stand: at the top of a job, or under its `router` or `ports`. */
export type Keys = Record<"job" | "router" | "ports", z.ZodRawShape>;

type AllOf<Union> = (
  Union extends unknown ? (one: Union) => void : never
) extends (all: infer All) => void
  ? All
  : never;

/** One section's keys, from every member of a list. */
export function keysOf<
  Member extends { keys: Keys },
  Section extends keyof Keys,
>(
  members: readonly Member[],
  section: Section,
): AllOf<Member["keys"][Section]> {
  return Object.assign(
    {},
    ...members.map(({ keys }) => keys[section]),
  ) as never;
}
