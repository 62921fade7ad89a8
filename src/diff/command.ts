// Compares command lines flag by flag, and environments name by name.
import { groupsOf } from "../formats/stored/lists.js";
import {
  fieldsOf,
  isFields,
  itemsOf,
  parseJson,
  type Fields,
} from "../formats/stored/values.js";
import type { Change } from "./change.js";
import {
  BARE,
  at,
  both,
  compareFields,
  compareValues,
  without,
  type Pair,
} from "./values.js";

/** Of anything that has an `argv`, and perhaps an `env` and more. Two unlike programs share no flags, so their commands are shown whole. */
export function compareProgram(
  scope: string,
  pair: Pair,
  areUnlike = false,
): Change[] {
  const argv = at(pair, "argv");
  return [
    ...compareFields(scope, without(pair, "argv", "env")),
    ...(areUnlike
      ? compareValues(
          scope,
          "command",
          both(argv, (words) => itemsOf(words).join(" ")),
        )
      : compareArgv(scope, argv)),
    ...compareFields(scope, both(at(pair, "env"), fieldsOf), "env "),
  ];
}

export function compareArgv(scope: string, pair: Pair<unknown>): Change[] {
  return withSwitchesPaired(compareFields(scope, both(pair, flagsOf)));
}

/** Drops a change that only repeats another's values, as a flag does the key that it comes from. */
export function withoutEchoes(
  changes: readonly Change[],
  isEcho: (change: Change, original: Change) => boolean,
): Change[] {
  return changes.filter(
    (change) =>
      !changes.some(
        (original) =>
          original.before === change.before &&
          original.after === change.after &&
          isEcho(change, original),
      ),
  );
}

/** The words before the first flag are the `command`. */
export function flagsOf(argv: unknown): Fields {
  const uses = [{ name: "command", values: [] as string[] }];
  for (const word of itemsOf(argv).map(String)) {
    const [, name, value] = /^(--?[a-z][^=\s]*)(?:=(.*))?$/is.exec(word) ?? [];
    if (name) uses.push({ name, values: value === undefined ? [] : [value] });
    else uses.at(-1)?.values.push(word);
  }
  return Object.fromEntries(
    groupsOf(uses, ({ name }) => name).map((same) => [
      same[0].name,
      same.length > 1
        ? same.map(({ values }) => values.join(" "))
        : valueOf(same[0].values),
    ]),
  );
}

/** A JSON value is opened, so that one changed key reads `--compilation-config.mode 0 → 3`. */
function valueOf(words: readonly string[]): unknown {
  if (words.length === 0) return BARE;
  const text = words.join(" ");
  const json = text.startsWith("{") ? parseJson(text) : undefined;
  return isFields(json) ? json : text;
}

/** `--x` removed and `--no-x` added are one change. */
function withSwitchesPaired(changes: readonly Change[]): Change[] {
  const stem = ({ subject }: Change): string => subject.replace(/^--no-/, "--");
  return groupsOf(changes, stem).flatMap((pair) => {
    const before = pair.find((c) => c.before === "" && c.after === undefined);
    const after = pair.find((c) => c.after === "" && c.before === undefined);
    return before && after
      ? { ...after, subject: "", before: before.subject, after: after.subject }
      : pair;
  });
}
