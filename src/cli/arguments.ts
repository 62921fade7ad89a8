import { existsSync } from "node:fs";
import { relative, resolve } from "node:path";
import { InvalidArgumentError, type Command } from "commander";
import { VERSION } from "../engines/version.js";
import { NAME_RULE, readInRange, readInteger } from "../recipe/fields.js";
import { Refusal, badValue } from "../recipe/scalars.js";
import { projectDir } from "./terminal.js";

/** A parser for commander from one of the readers that recipes use. */
export function optionValue<Value>(
  read: (typed: string) => Value | Refusal,
): (typed: string) => Value {
  return (typed) => {
    const value = read(typed);
    if (!(value instanceof Refusal)) return value;
    const hint = value.hint ? `: ${value.hint}` : "";
    throw new InvalidArgumentError(
      `It ${value.reason}${hint}${hint.endsWith("?") ? "" : "."}`,
    );
  };
}

export const countValue = optionValue((typed) =>
  readInteger(typed, { min: 1, max: 1e9 }),
);

export const positiveValue = optionValue((typed) =>
  readInRange(typed, { min: 0, aboveMin: true }),
);

export const versionValue = optionValue((typed) =>
  VERSION.pattern.test(typed) ? typed : badValue(`must be ${VERSION.form}`),
);

/** The name of a recipe to write. */
export const recipeName = optionValue((typed) =>
  NAME_RULE.pattern.test(typed)
    ? typed.replace(/\.ya?ml$/, "")
    : badValue(`must be ${NAME_RULE.form}`),
);

/** A file named on the command line: from the current folder, or failing that from the one that `-C` names. */
export function inputPath(command: Command, typed: string): string {
  const inProject = resolve(projectDir(command), typed);
  return !existsSync(typed) && existsSync(inProject)
    ? relative(".", inProject)
    : typed;
}
