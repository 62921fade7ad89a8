import { defineCodes } from "../diagnostics/diagnostic.js";

export const engineCodes = defineCodes({
  "flag-conflict": [
    "error",
    "vLLM refuses a flag together with another setting, or without one.",
    "waivable",
  ],
  "odd-block-size": [
    "warning",
    "The block size is one that vLLM's usual attention backends do not take.",
  ],
  "model-mismatch": [
    "error",
    "A parallel size, expert parallel or a length does not suit the model's `config.json`.",
    "waivable",
  ],
});
