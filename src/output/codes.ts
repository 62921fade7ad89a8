import { defineCodes } from "../diagnostics/diagnostic.js";

export const outputCodes = defineCodes({
  "foreign-file": [
    "error",
    "Something that rigsmith did not write is in the way of a generated file.",
  ],
  "edited-file": [
    "warning",
    "A generated file was edited by hand, and `generate` replaces or removes it.",
  ],
  "bad-manifest": [
    "error",
    "`out/.rigsmith.json`, the record of generated files, cannot be read or trusted.",
  ],
  "cannot-write": ["error", "The system refused to write a file."],
});
