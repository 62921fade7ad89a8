import { defineCodes } from "../diagnostics/diagnostic.js";

export const recipeCodes = defineCodes({
  "no-recipes": ["error", "The project has no `recipes/` folder."],
  "unreadable-file": [
    "error",
    "A file is missing, is not a plain file, or may not be read.",
  ],
  "bad-encoding": ["error", "A file is neither UTF-8 nor UTF-16 text."],
  "yaml-syntax": ["error", "A file is not one valid YAML document."],
  "duplicate-key": [
    "error",
    "A map has the same key twice, perhaps in two spellings.",
  ],
  "unknown-key": ["error", "A key is not one that its section takes."],
  "missing-key": ["error", "A required key is absent."],
  "wrong-type": [
    "error",
    "A value is of the wrong kind, such as text where a number belongs.",
  ],
  "bad-value": ["error", "A value is out of range or badly formed."],
  "ambiguous-value": ["error", "A value could be read in two ways."],
  "unknown-choice": ["error", "A value is not one of its key's choices."],
  "conflicting-keys": ["error", "Two settings contradict each other."],
  "bad-name": [
    "error",
    "The name of a recipe, a variable or another thing has characters that it may not have.",
  ],
  "duplicate-name": [
    "error",
    "Two recipes would be written to the same folder.",
  ],
  "unknown-name": [
    "error",
    "A name refers to a cluster, stack, job, host or code that does not exist.",
  ],
  "extends-loop": ["error", "A recipe extends itself, directly or not."],
  "over-limit": ["error", "An input is past one of the stated limits."],
  "secret-in-recipe": [
    "error",
    "A recipe or a compose file holds what looks like a secret, which `generate` would copy to `out/`.",
    "waivable",
  ],
  "ignored-file": [
    "warning",
    "A file or folder in `recipes/` looks like a recipe, but is not read as one.",
  ],
});
