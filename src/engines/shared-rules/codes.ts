import { defineCodes } from "../../diagnostics/diagnostic.js";

export const sharedCodes = defineCodes({
  "split-quantized-block": [
    "error",
    "A split cuts through the blocks in which the weights are quantised.",
    "waivable",
  ],
  "no-request-slots": [
    "error",
    "Data parallel divides an engine's cap on requests to nothing.",
    "waivable",
  ],
  "dispatch-limit": [
    "error",
    "A step has more tokens than DeepEP's low-latency dispatch takes, or its limit is above 1,024.",
    "waivable",
  ],
  "blind-cache-routing": [
    "warning",
    "A router picks engines by what their caches hold, but they publish no KV events.",
  ],
});
