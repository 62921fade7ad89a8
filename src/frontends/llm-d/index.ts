// Envoy takes each request, EPP picks its engines, and decode's sidecar calls prefill.
import { ENVOY_BASH, ENVOY_PROGRAM } from "../envoy.js";
import type { FrontEnd } from "../frontend.js";
import { checkRouter } from "./check/index.js";
import { eppCodes } from "./codes.js";
import bash from "./node.sh?raw";
import { planRouter } from "./plan.js";
import { keys, type LlmDSettings } from "./schema.js";

export const llmD = {
  kind: "llm-d" as const,
  engines: ["vllm"],
  keys,
  codes: { EPP: eppCodes },
  bash: [ENVOY_BASH, bash],
  programs: {
    epp: "The endpoint picker.",
    "pd-sidecar": "The routing sidecar.",
    envoy: ENVOY_PROGRAM,
  },
  balances: true,
  plan: planRouter,
  check: checkRouter,
} satisfies FrontEnd<LlmDSettings>;
