// Says exactly how to make a flag read a key of `.env`. It never quotes a line, which may hold a secret.
import type { Place, SourceFile } from "../../diagnostics/diagnostic.js";
import type { ListTree, ScalarTree, Tree } from "../../recipe/tree.js";
import { itemsOf, type Service } from "../compose/service.js";
import type { VllmCommand } from "../compose/vllm-command.js";

/** Something for the user to do or to know, at a line of a compose file. */
export interface Note {
  readonly file: string;
  readonly line: number;
  readonly text: string;
  /** Whole lines to paste, with their indentation. */
  readonly paste?: readonly string[];
}

/** A flag, and the `${KEY:-default}` that should be its value. */
export type Wiring = readonly [flag: string, reference: string];

export function noteAt({ file, offset }: Place, text: string): Note {
  const line = file.text.slice(0, offset).split("\n").length;
  return { file: file.path, line, text };
}

/** How to add flags that the command lacks. */
export function additionNote(
  service: Service,
  command: VllmCommand,
  wirings: readonly Wiring[],
): Note {
  const flags = wirings.map(([flag, reference]) => `--${flag}=${reference}`);
  const tree = service.tree("command") ?? service.tree("entrypoint");
  if (command.inScript && tree) {
    const text = `in its script, add to the arguments of vLLM: ${flags.join(" ")}`;
    return noteAt(tree.place, text);
  }
  if (!tree || tree.kind === "map") {
    const text = `give it a \`command\` that hands vLLM: ${flags.join(" ")}`;
    return noteAt(service.place, text);
  }
  return tree.kind === "list" ? addToList(tree, flags) : addToText(tree, flags);
}

/** How to make a flag that the command has read another value. */
export function replacementNote(
  service: Service,
  { flags }: VllmCommand,
  [flag, reference]: Wiring,
): Note {
  const places = ["entrypoint", "command"]
    .flatMap((key) => itemsOf(service.tree(key)))
    .flatMap(mentionsOf)
    .filter(({ spelling }) => spelling === flags.get(flag)?.spelling);
  const place = places.at(-1)?.place ?? service.place;
  const text = `replace the value of --${flag} with ${reference}`;
  const isFlow = isFlowList(service.tree("command"));
  return noteAt(place, isFlow ? `${text}, inside quotes` : text);
}

function mentionsOf({ place }: Tree): { spelling: string; place: Place }[] {
  return [...sourceOf(place).matchAll(/--[\w-]+/g)].map((match) => ({
    spelling: match[0].replaceAll("_", "-"),
    place: { ...place, offset: place.offset + match.index },
  }));
}

function addToList(list: ListTree, flags: readonly string[]): Note {
  const { place } = list;
  const item = list.items.at(-1)?.place ?? place;
  // An alias's place is that of its anchor.
  const last = lastCharacter(item.offset > place.offset ? item : place);
  if (isFlowList(list)) {
    const items = flags.map((flag) => `"${flag}"`).join(", ");
    return list.items.length === 0
      ? noteAt(last, `inside the brackets, add: ${items}`)
      : noteAt(last, `right after the list's last item, add: , ${items}`);
  }
  const indent = " ".repeat(place.offset - lineStart(place.file, place.offset));
  return addLines(
    last,
    flags.map((flag) => `${indent}- ${flag}`),
  );
}

function addToText({ place }: ScalarTree, flags: readonly string[]): Note {
  const source = sourceOf(place);
  const end = lastCharacter(place);
  if (!/^[|>]/.test(source)) {
    const where = /^["']/.test(source)
      ? "before the closing quote"
      : "at the end of the command";
    return noteAt(end, `${where}, add a space and: ${flags.join(" ")}`);
  }
  const indent = /\n( +)\S/.exec(source)?.[1] ?? "";
  return addLines(
    end,
    flags.map((flag) => indent + flag),
  );
}

function addLines(after: Place, paste: readonly string[]): Note {
  return { ...noteAt(after, "after this line, add:"), paste };
}

function isFlowList(tree: Tree | undefined): boolean {
  return tree?.kind === "list" && sourceOf(tree.place).startsWith("[");
}

function sourceOf({ file, offset, length }: Place): string {
  return file.text.slice(offset, offset + length);
}

function lastCharacter(place: Place): Place {
  const offset = place.offset + sourceOf(place).trimEnd().length - 1;
  return { file: place.file, offset, length: 1 };
}

function lineStart(file: SourceFile, offset: number): number {
  return file.text.lastIndexOf("\n", offset) + 1;
}
