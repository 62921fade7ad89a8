import { defineCodes } from "../../diagnostics/diagnostic.js";

export const flagCodes = defineCodes({
  "misspelt-flag": [
    "error",
    "A flag, or a key of its JSON value, is a typo of a known one.",
  ],
  "unknown-flag": [
    "warning",
    "A flag, or a key of its JSON value, is not in the version's catalogue. A flag that a stock image lacks is a waivable error.",
  ],
  "flag-of-other-engine": [
    "error",
    "A flag of vLLM is given to SGLang, or the reverse. The error names its counterpart.",
    "waivable",
  ],
  "misspelt-flag-value": [
    "error",
    "A flag's value is a typo of one of its choices.",
  ],
  "unknown-flag-value": [
    "warning",
    "A flag's value is not among the choices in the version's catalogue.",
  ],
  "bad-flag-value": [
    "error",
    "A flag's value is missing, of the wrong kind, out of range, or a size that vLLM cannot read.",
  ],
  "false-as-text": [
    "warning",
    'A flag\'s JSON has the text "false" where a boolean is meant, which Python takes as true.',
  ],
  "bad-json": ["error", "A flag's value is not valid JSON."],
  "bad-extra-args": [
    "error",
    "`extra-args` has an open quote or a word that belongs to no flag.",
  ],
  "duplicate-flag": ["error", "A flag is set twice, perhaps in two spellings."],
  "owned-flag": ["error", "A flag is one that the plan sets by itself."],
  "bad-catalogue": [
    "error",
    "A file in `recipes/vllm/` or `recipes/sglang/`, or the help text to make one from, cannot be read as a list of flags.",
  ],
});
