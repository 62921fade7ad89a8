import { defineCodes } from "../diagnostics/diagnostic.js";

export const probeCodes = defineCodes({
  "engine-refuses": [
    "error",
    "The engine's own code refuses a command, in the build that `probe` asked.",
    "waivable",
  ],
  "probe-unsure": [
    "warning",
    "`probe` could not tell whether the engine takes a command.",
  ],
  "other-build": [
    "warning",
    "`probe` asked another release of the engine than the recipe names.",
  ],
});
