// vLLM's arguments as they are typed in a service, with its variables still in them, so that single words can be replaced.
import {
  argumentsStart,
  commandsIn,
  passesArguments,
  scriptPosition,
  startsVllm,
} from "./vllm-command.js";
import { itemsOf, type ComposeService } from "./service.js";
import {
  composeQuote,
  composeSpans,
  doubleQuote,
  textsOf,
  type Span,
} from "./words.js";

export interface TypedWord {
  /** Without its quotes. */
  readonly text: string;
  /** Whether a variable in it may give several words. */
  readonly splits: boolean;
  /** What stands in its place, as Compose text. */
  replacement?: string[] | undefined;
  /** Whether it holds a script for a shell. */
  isScript?: boolean;
  /** What is added behind it. */
  readonly after: string[];
}

type Line = string | string[];

/** A list, a string or a script. */
interface Part {
  readonly words: TypedWord[];
  /** Undefined if no word was changed. */
  result(): Line | undefined;
}

export class TypedCommand {
  /** In the order in which vLLM gets them. */
  readonly words: readonly TypedWord[];
  /** False where a variable holds the words that start vLLM, or none does. */
  readonly showsStart: boolean;
  readonly #parts: Record<"entrypoint" | "command", Part>;
  readonly #script: { holder: TypedWord; part: Part } | undefined;
  readonly #end: TypedWord | undefined;
  readonly #added: string[] = [];

  constructor(service: ComposeService) {
    const [entrypoint, command] = [
      partOf(service, "entrypoint"),
      partOf(service, "command"),
    ];
    this.#parts = { entrypoint, command };
    const all = [...entrypoint.words, ...command.words];
    const position = scriptPosition(textsOf(all));
    const holder = position === undefined ? undefined : all[position];
    let words = all;
    if (holder) {
      holder.isScript = true;
      const commands = commandsIn(holder.text);
      const starts = commands.filter(startsVllm);
      const spans =
        starts[0] ??
        commands.findLast((c) =>
          c.some(({ text }) => /^--(?:gpu.mem|kv.cache|model$)/.test(text)),
        ) ??
        commands.findLast((c) => c.length > 0) ??
        [];
      const part = textPart(holder.text, spans);
      this.#script = { holder, part };
      const passes = ({ text }: { text: string }): boolean =>
        passesArguments(text.replace("$$", "$"));
      const passed = all.slice(Number(position) + 2);
      words = part.words.flatMap((word) => (passes(word) ? passed : word));
      // Only the script's arguments reach every one of several starts.
      const isShared =
        starts.length > 1 && starts.every((one) => one.some(passes));
      // Without a word for `$0`, the first that is added would be lost.
      const isOpen =
        all.length > Number(position) + 1 &&
        (isShared || part.words.slice(-1).some(passes));
      this.#end = isOpen ? undefined : part.words.at(-1);
    }
    const start = argumentsStart(textsOf(words), !holder);
    this.showsStart = start !== undefined;
    this.words = words.slice(start ?? 0);
  }

  /** Behind all of vLLM's other arguments, where they win. */
  append(words: readonly string[]): void {
    (
      this.#end?.after ??
      this.#parts.command.words.at(-1)?.after ??
      this.#added
    ).push(...words);
  }

  /** The keys of the service that have changed. */
  result(): { entrypoint?: Line | undefined; command?: Line | undefined } {
    const script = this.#script?.part.result();
    if (this.#script && script)
      this.#script.holder.replacement = [script].flat();
    const { entrypoint, command } = this.#parts;
    return {
      entrypoint: entrypoint.result(),
      command: this.#added.length > 0 ? this.#added : command.result(),
    };
  }
}

function isChanged({ replacement, after }: TypedWord): boolean {
  return replacement !== undefined || after.length > 0;
}

function partOf(service: ComposeService, key: string): Part {
  const tree = service.tree(key);
  if (tree?.kind === "scalar")
    return textPart(tree.text, composeSpans(tree.text));
  const words = itemsOf(tree).flatMap((item): TypedWord[] =>
    item.kind === "scalar"
      ? [{ text: item.text, splits: false, after: [] }]
      : [],
  );
  return {
    words,
    result: () =>
      words.some(isChanged)
        ? words.flatMap((w) => [...(w.replacement ?? [w.text]), ...w.after])
        : undefined,
  };
}

function textPart(line: string, spans: readonly Span[]): Part {
  const words = spans.map(({ text, start, end }): TypedWord & Span => ({
    text,
    start,
    end,
    splits: line[start] === "$",
    after: [],
  }));
  const spliced = (text: string, word: TypedWord & Span): string => {
    // Compose fills in variables before it splits the line, and their quotes were chosen to suit the script's.
    const quote =
      word.isScript && line[word.start] === '"' ? doubleQuote : composeQuote;
    const own = word.replacement?.map(quote) ?? [
      line.slice(word.start, word.end),
    ];
    const all = [...own, ...word.after.map(composeQuote)].join(" ");
    return text.slice(0, word.start) + all + text.slice(word.end);
  };
  return {
    words,
    result: () =>
      words.some(isChanged)
        ? words.filter(isChanged).reduceRight(spliced, line)
        : undefined,
  };
}
