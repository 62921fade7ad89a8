import { defineCodes } from "../diagnostics/diagnostic.js";

export const modelCodes = defineCodes({
  "bad-model-config": [
    "error",
    "A model's `config.json` is not JSON, or one of its sizes is not a whole number.",
  ],
  "kv-size-unknown": [
    "error",
    "A token's KV bytes cannot be worked out: the model's layers are not uniform, or its `config.json` lacks a size.",
  ],
});
