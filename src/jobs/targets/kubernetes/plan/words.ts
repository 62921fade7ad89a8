// A service's words and variables, as a container spells them.
import { bashWord } from "../../../../formats/bash.js";
import { YamlBlock } from "../../../../formats/yaml.js";
import type { Service } from "../../../../services/service.js";
import { layered, type Variable } from "../../../../services/variable.js";
import { wordText, type Blank, type Word } from "../../../../services/word.js";

/** The variables that the downward API gives. */
export const POD_FIELDS: Readonly<Record<string, string>> = {
  POD_IP: "status.podIP",
  POD_NAME: "metadata.name",
  POD_NAMESPACE: "metadata.namespace",
};

/** The variables of the plan that only a shell in the image knows. */
const IN_IMAGE = new Set(["HOSTTYPE", "LIBRARY_PATH"]);

export interface Invocation {
  readonly argv: readonly string[];
  readonly env: readonly object[];
  /** Lines of bash that must come before `argv`, and words that must follow it. */
  readonly before: readonly string[];
  readonly after: readonly string[];
}

/** Kubernetes would rewrite `$(NAME)` and `$$`. A last `$` may meet either in the next part of a word. */
export function escaped(text: string): string {
  return text.replaceAll(/\$(?=[$(]|$)/g, "$$$$");
}

export function invocationOf(
  { node, command, flags, env }: Service,
  secretName: string,
): Invocation {
  /** The variables that words refer to, which must be defined before them. */
  const sources = new Map<string, object>();

  const sourceOf = (blank: Blank): [string, object] | undefined => {
    if ("variable" in blank && blank.shown === undefined) {
      const secretKeyRef = {
        name: secretName,
        key: blank.variable,
        optional: blank.fallback === undefined ? undefined : true,
      };
      return [`RIGSMITH_${blank.variable}`, { secretKeyRef }];
    }
    const isOwn = "node" in blank && [node, "own"].includes(blank.node);
    const name = "variable" in blank ? blank.variable : isOwn ? "POD_IP" : "";
    const fieldPath = POD_FIELDS[name];
    return fieldPath ? [name, { fieldRef: { fieldPath } }] : undefined;
  };
  const partText = (part: string | Blank): string => {
    if (typeof part === "string") return escaped(part);
    const source = sourceOf(part);
    if (source) sources.set(...source);
    return source ? `$(${source[0]})` : blankText(part);
  };
  const text = (word: Word): string => [word].flat().map(partText).join("");
  const entryOf = ({ name, value }: Variable): object => {
    const [only, ...more] = [value].flat();
    const source = typeof only === "object" && !more.length && sourceOf(only);
    return source
      ? { name, valueFrom: source[1] }
      : { name, value: text(value) };
  };

  const variables = layered(command.env, env);
  const words = [...command.argv, ...flags];
  const argv = words.flatMap((f) => (f.some(needsShell) ? [] : f.map(text)));
  const own = variables.filter(({ value }) => !needsShell(value)).map(entryOf);
  const unset = (command.unset ?? []).filter(
    ({ name }) => !variables.some((set) => set.name === name),
  );
  return {
    argv,
    env: [
      ...[...sources].map(([name, valueFrom]) => ({ name, valueFrom })),
      ...own,
    ],
    before: [
      ...unset.map(({ name, ifSet }) =>
        ifSet ? `[[ -z $${ifSet} ]] || unset ${name}` : `unset ${name}`,
      ),
      ...variables
        .filter(({ value }) => needsShell(value))
        .map(({ name, value }) => `export ${name}=${shellText(value)}`),
    ],
    after: words.flatMap((f) => (f.some(needsShell) ? f.map(shellText) : [])),
  };
}

/** A container's `command` that runs its `args`. Users' text is only in those, so no shell reads it. */
export function shellCommand(
  { before, after }: Invocation,
  first: readonly string[],
): unknown[] {
  const lines = [...first, ...before, ['exec "$@"', ...after].join(" ")];
  return ["bash", "-c", new YamlBlock(escaped(lines.join("\n"))), "engine"];
}

/** The only other pod that a word can name is its group's leader. */
function blankText(blank: Blank): string {
  if ("node" in blank) return "$(LWS_LEADER_ADDRESS)";
  if ("part" in blank && blank.part > 0) return "$(LWS_WORKER_INDEX)";
  if ("variable" in blank && blank.variable === "node_interface") return "eth0";
  return escaped(wordText([blank]));
}

function shellBlank(part: string | Blank): string | undefined {
  if (typeof part === "string") return undefined;
  if ("part" in part && part.part > 0 && part.times > 1)
    return `$((LWS_WORKER_INDEX * ${part.times}))`;
  return "variable" in part && part.shown && IN_IMAGE.has(part.variable)
    ? `\${${part.variable}}`
    : undefined;
}

function needsShell(word: Word): boolean {
  return [word].flat().some(shellBlank);
}

function shellText(word: Word): string {
  return [word]
    .flat()
    .map((part) => shellBlank(part) ?? bashWord(wordText([part])))
    .join("");
}
