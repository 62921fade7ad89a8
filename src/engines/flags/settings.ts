import * as z from "zod";
import { anyText, mapOf, matching, oneOrMany } from "../../recipe/fields.js";
import { VERSION } from "../version.js";

/** `--max_model_len` is `max-model-len`. What follows a dot is a JSON key, and stays. */
export function spellFlag(typed: string): string {
  return typed
    .replace(/^-+/, "")
    .replace(/^[^.]*/, (name) => name.replaceAll("_", "-"));
}

/** The keys of a role or a seat that hold its engine's flags. */
export const flagKeys = {
  args: mapOf(z.unknown(), { spell: spellFlag })
    .optional()
    .describe(
      "Flags of the engine, by name. `false` becomes `--no-flag`, a map becomes JSON, and a list becomes several values.",
    ),
  "extra-args": oneOrMany(anyText)
    .optional()
    .describe(
      "More flags, as on a command line. JSON needs no quotes, and nothing is expanded.",
    ),
};

export type FlagSettings = z.output<z.ZodObject<typeof flagKeys>>;

export const vllmVersion = matching(VERSION.pattern, VERSION.form);
