// Which word of a typed command stands for the model.
import { interpolate } from "./interpolate.js";
import type { ComposeService } from "./service.js";
import { TypedCommand, type TypedWord } from "./typed-command.js";
import type { VllmCommand } from "./vllm-command.js";

/** A bare `$ARGS` may hold the model and any flags. */
export function isModelWord({ text, splits }: TypedWord): boolean {
  if (!splits) return !text.startsWith("-");
  const byDefault = interpolate(text, new Map());
  if (/^[^-\s$]\S*$/.test(byDefault)) return true;
  return (
    /^\$+\{?\w*MODEL/i.test(text) && !/ARG|FLAG|OPT|CMD|COMMAND/i.test(text)
  );
}

/** Whether the variable that gives the model gives more words, which an override that names the model would drop. */
export function hasWordsWithModel(
  service: ComposeService,
  { environment }: VllmCommand,
): boolean {
  const { words } = new TypedCommand(service);
  const holders = words.filter(
    (word, at) =>
      word.text.startsWith("--model=") ||
      words[at - 1]?.text === "--model" ||
      (at === 0 && isModelWord(word)),
  );
  // Compose fills it in first, and then a script's shell.
  return holders.some(({ text }) =>
    /\S\s+\S/.test(
      interpolate(interpolate(text, service.variables), environment),
    ),
  );
}
