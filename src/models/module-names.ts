// Matches a module, such as `layers.3.mlp.up_proj`, against the lists in a checkpoint's quantisation settings.
import { Unreadable } from "./shape/keys.js";

/** Where checkpoints put the language model. */
const PREFIXES = [
  "",
  "model.",
  "language_model.",
  "language_model.model.",
  "model.language_model.",
  "backbone.",
];

/** Without its prefix. A layer's experts all go by one name. */
export function moduleName(name: string): string {
  return name
    .replace(/^(?:(?:model|language_model|backbone)\.)+/, "")
    .replace(/(\.experts)\..*/, "$1")
    .replace(/\.shared_expert(?=\.|$)/, ".shared_experts");
}

/** An entry is a run of whole parts of a name, a pattern with `*`, or `re:` and a regular expression. */
export function matcher(
  entries: readonly unknown[],
): (module: string) => boolean {
  if (entries.length === 0) return () => false;
  const names = new Set<string>();
  const patterns: string[] = [];
  for (const entry of entries.map(String)) {
    if (entry.startsWith("re:")) patterns.push(entry.slice(3));
    else if (!entry.includes("*")) names.add(moduleName(entry));
    else
      patterns.push(
        `${entry.replaceAll(/[^\w*]/g, "\\$&").replaceAll("*", ".*")}(?:\\.|$)`,
      );
  }
  const pattern = compile(patterns);
  return (module) => {
    const parts = moduleName(module).split(".");
    const isNamed = parts.some((_, from) =>
      parts.some(
        (__, to) =>
          to >= from && names.has(parts.slice(from, to + 1).join(".")),
      ),
    );
    const spellings = new Set([
      module,
      module.replace("shared_experts", "shared_expert"),
    ]);
    return (
      isNamed ||
      [...spellings].some((name) =>
        PREFIXES.some((prefix) => pattern?.test(prefix + name)),
      )
    );
  };
}

function compile(patterns: readonly string[]): RegExp | undefined {
  if (patterns.length === 0) return undefined;
  try {
    return new RegExp(`^(?:${patterns.join("|")})`);
  } catch {
    throw new Unreadable(
      "names modules by a regular expression that cannot be read",
    );
  }
}
