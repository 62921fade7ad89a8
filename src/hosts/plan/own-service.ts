// What can be told of a service from the user's own compose file, without the host's .env.
import { DiagnosticError } from "../../diagnostics/diagnostic.js";
import { didYouMean } from "../../diagnostics/suggest.js";
import { recipeCodes } from "../../recipe/codes.js";
import type { TextFile } from "../../recipe/decode.js";
import { toJson } from "../../recipe/fields.js";
import { parseYaml } from "../../recipe/parse.js";
import type { Recipe } from "../../recipe/recipe.js";
import { childOf, toData, treeAt, type Tree } from "../../recipe/tree.js";
import type { Json } from "../../text/json.js";
import { spellFlag } from "../../vllm/flags/settings.js";
import { composeWords, shellCommands } from "../import/words.js";
import type { Seat } from "../model.js";

/** A word of a compose file, which may be filled in from `.env`. */
export interface Interpolated {
  /** The variable that it reads, if any. */
  readonly variable: string | undefined;
  /** The word itself, or else the variable's default. */
  readonly fallback: string | undefined;
}

export interface OwnService {
  readonly data: Json;
  /** Its entrypoint and command. Undefined where they come from another file. */
  readonly words: readonly string[] | undefined;
  readonly image: string | undefined;
  /** These three are known only where the file spells them out. */
  readonly container: string | undefined;
  readonly port: number | undefined;
  readonly gpus: readonly number[] | undefined;
}

const DEVICES = ["deploy", "resources", "reservations", "devices"];
const trees = new WeakMap<TextFile, Tree | undefined>();

/** Undefined after a reported fault, and for a service that comes from an included file. */
export function ownService(recipe: Recipe, seat: Seat): OwnService | undefined {
  const file = seat.stack.ownCompose;
  const root = file && parsed(recipe, file);
  if (!file || !root) return undefined;
  const service = treeAt(root, ["services", seat.service]);
  if (!service) {
    if (!childOf(root, "include")) reportNoService(recipe, seat, file, root);
    return undefined;
  }
  const words = ["entrypoint", "command"].flatMap((key) =>
    wordsOf(childOf(service, key)),
  );
  const [published = ""] = textsOf(childOf(service, "ports"));
  const port = /^(?:[\d.]+:)?(\d+):\d+(?:\/tcp)?$/.exec(published)?.[1];
  const devices = textsOf(treeAt(service, [...DEVICES, 0, "device_ids"]));
  const [container] = textsOf(childOf(service, "container_name"));
  return {
    data: toJson(toData(service)),
    words:
      childOf(service, "extends") && words.length === 0 ? undefined : words,
    image: textsOf(childOf(service, "image"))[0],
    container: container?.includes("$") ? undefined : container,
    port: port === undefined ? undefined : Number(port),
    gpus:
      devices.length > 0 && devices.every((id) => /^\d+$/.test(id))
        ? devices.map(Number)
        : undefined,
  };
}

/** The value of the last of these flags, as vLLM takes the last. */
export function flagIn(
  words: readonly string[],
  ...names: string[]
): Interpolated | undefined {
  const isNamed = (word: string): boolean =>
    word.startsWith("-") && names.includes(spellFlag(word.replace(/=.*/s, "")));
  const at = words.findLastIndex(isNamed);
  if (at < 0) return undefined;
  const value = /=(.*)/s.exec(words[at] ?? "")?.[1] ?? words[at + 1] ?? "";
  const [, braced, fallback, bare] =
    /^\$\{(\w+)(?::?-(.*)|:?\?.*)?\}$|^\$(\w+)$/s.exec(value) ?? [];
  const variable = braced ?? bare;
  if (variable) return { variable, fallback };
  return { variable, fallback: value.includes("$") ? undefined : value };
}

/** A command may be a list or a line, and either may hold a script for `sh -c`. */
function wordsOf(tree: Tree | undefined): string[] {
  // Compose fills in `${KEY:?any text}` before it splits, so each stays in one piece.
  const references: string[] = [];
  const texts = textsOf(tree).map((text) =>
    text.replaceAll(
      /\$\{[^}]*\}/g,
      (found) => `\ue000${references.push(found) - 1}\ue000`,
    ),
  );
  return (tree?.kind === "list" ? texts : texts.flatMap(composeWords))
    .flatMap((word) =>
      /\s--\w/.test(word) ? shellCommands(word).flat() : word,
    )
    .map((word) =>
      word.replaceAll(
        /\ue000(\d+)\ue000/g,
        (_, at) => references[Number(at)] ?? "",
      ),
    );
}

function textsOf(tree: Tree | undefined): string[] {
  if (tree?.kind === "list") return tree.items.flatMap(textsOf);
  return tree?.kind === "scalar" ? [tree.text] : [];
}

function parsed(recipe: Recipe, file: TextFile): Tree | undefined {
  if (trees.has(file)) return trees.get(file);
  trees.set(file, undefined);
  try {
    const { tree, duplicates } = parseYaml(file);
    if (duplicates.length > 0) throw new DiagnosticError(...duplicates);
    trees.set(file, tree);
  } catch (error) {
    if (!(error instanceof DiagnosticError)) throw error;
    for (const diagnostic of error.diagnostics) recipe.log.add(diagnostic);
  }
  return trees.get(file);
}

function reportNoService(
  recipe: Recipe,
  { path, service }: Seat,
  file: TextFile,
  root: Tree,
): void {
  const services = childOf(root, "services");
  const names = services?.kind === "map" ? [...services.entries.keys()] : [];
  const hint = didYouMean(service, names);
  recipe.report(
    recipeCodes["unknown-name"],
    [...path, "service"],
    `${file.path} has no service \`${service}\``,
    `set the seat's \`service\`${hint ? `: ${hint}` : ""}`,
  );
}
