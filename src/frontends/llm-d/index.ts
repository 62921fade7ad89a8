// Envoy takes each request, EPP picks its engines, and decode's sidecar calls prefill.
import { ENVOY_PROGRAM } from "../envoy.js";
import type { FrontEnd } from "../frontend.js";
import { checkRouter } from "./check/index.js";
import { eppCodes } from "./codes.js";
import { planRouter } from "./plan.js";
import { IMAGES, planPods } from "./pods.js";
import { keys, type LlmDSettings } from "./schema.js";
import envoy from "../*?folder";
import lib from "./*?folder";

export const llmD = {
  kind: "llm-d" as const,
  engines: ["vllm"],
  keys,
  codes: { EPP: eppCodes },
  lib: { ...envoy, ...lib },
  versions: "router_llm_d.version",
  programs: {
    epp: "The endpoint picker.",
    "pd-sidecar": "The routing sidecar.",
    envoy: ENVOY_PROGRAM,
  },
  balances: true,
  images: IMAGES,
  plan: (job, backends) =>
    backends.discovery
      ? planPods(job, backends, backends.discovery)
      : planRouter(job, backends),
  check: checkRouter,
} satisfies FrontEnd<LlmDSettings>;
