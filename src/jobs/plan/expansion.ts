// The node's variables that a recipe expands, into environments and flags.
import { distinct } from "../../formats/stored/lists.js";
import { expandableOf } from "../../recipe/environment.js";
import { isSecretName } from "../../recipe/secrets.js";
import type { Command } from "../../services/service.js";
import type { Variable } from "../../services/variable.js";
import {
  expanded,
  flagName,
  variablesIn,
  type Word,
} from "../../services/word.js";

export interface VariablesRead {
  readonly all: readonly string[];
  /** Those with no default. */
  readonly needed: readonly string[];
  /** Those that go into a variable or a flag with a secret's name. */
  readonly secret: readonly string[];
}

/** Changes the command in place, since services and steps are told apart by which command they hold. */
export function expandFlags(command: Command): void {
  const argv = command.argv.map((flag) =>
    typeof flag[0] === "string" && flag[0].startsWith("-")
      ? flag.map(expandedValue)
      : flag,
  );
  Object.assign(command, { argv });
}

function expandedValue(word: Word): Word {
  const value = typeof word === "string" && expandableOf(word);
  return typeof value === "object" ? expanded(value.expand) : word;
}

export function variablesRead(
  env: readonly Variable[],
  commands: readonly Command[],
): VariablesRead {
  const uses = [
    ...env,
    ...commands.flatMap((command) => [
      ...command.env,
      ...command.argv.flatMap((flag) =>
        flag.flatMap((value) =>
          typeof value === "string" ? [] : { name: flagName(flag), value },
        ),
      ),
    ]),
  ].filter(({ value }) => typeof value !== "string");
  const read = (some: typeof uses, needed?: "needed"): string[] =>
    distinct(some.flatMap(({ value }) => variablesIn(value, needed)));
  return {
    all: read(uses),
    needed: read(uses, "needed"),
    secret: read(uses.filter(({ name }) => isSecretName(name))),
  };
}
