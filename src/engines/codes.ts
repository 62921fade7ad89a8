import { defineCodes } from "../diagnostics/diagnostic.js";

export const engineCodes = defineCodes({
  "flag-conflict": [
    "error",
    "An engine refuses a flag together with another setting, or without one.",
    "waivable",
  ],
  "image-mismatch": [
    "error",
    "An image's name contradicts the engine, or the version that the recipe states.",
    "waivable",
  ],
  "unknown-version": [
    "warning",
    "The engine's version is newer than rigsmith knows, or its image's tag names no release.",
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

export const memoryCodes = defineCodes({
  "out-of-memory": [
    "error",
    "An engine's weights, or the cache that it needs in order to boot, do not fit its GPUs.",
  ],
  "tight-memory": [
    "warning",
    "An engine's fit is within the estimate's error, or full batches may run it out of memory.",
  ],
  "sweep-exceeds-cache": [
    "warning",
    "The KV cache cannot hold a benchmark's highest concurrency, so that point would measure a queue.",
  ],
  "fit-unknown": [
    "warning",
    "A job names its GPU and its model's `config.json`, but rigsmith cannot say whether it fits.",
  ],
});
