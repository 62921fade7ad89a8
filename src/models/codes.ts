import { defineCodes } from "../diagnostics/diagnostic.js";

export const modelCodes = defineCodes({
  "bad-model-config": [
    "error",
    "A model's `config.json` is not JSON, or one of its sizes is not a whole number.",
  ],
  "config-of-another-model": [
    "warning",
    "The file of `model.config` is named after a model of another size than `model.name`.",
  ],
  "unknown-model": [
    "error",
    "`fit` does not know a model's architecture or quantisation, or its `config.json` lacks a size.",
  ],
  "cannot-import-model": [
    "error",
    "A model's `config.json` could not be fetched, or would replace a different one.",
  ],
  "kv-size-unknown": [
    "error",
    "A token's KV bytes cannot be worked out: the model's layers are not uniform, or its `config.json` lacks a size.",
  ],
});
