import * as z from "zod";
import { environment } from "../recipe/environment.js";
import * as field from "../recipe/fields.js";
import { flagKeys } from "./flags/index.js";

export const ROLES = ["prefill", "decode", "aggregated"] as const;
export type Role = (typeof ROLES)[number];

export const roleSchema = z.strictObject({
  nodes: field.count
    .optional()
    .describe(
      "Nodes for all of the role's engines. Default: the fewest that fit.",
    ),
  workers: field.count.default(1).describe("Independent engines."),
  tp: field.count.default(1).describe("Tensor-parallel size."),
  pp: field.count.default(1).describe("Pipeline-parallel size."),
  dp: field.count
    .optional()
    .describe(
      "Data-parallel size. Default: with expert parallel, what fills the engine's share of `nodes`; else 1.",
    ),
  "enable-expert-parallel": field.boolean
    .default(true)
    .describe(
      "Spreads a mixture's experts over the engine's GPUs. Off by default where `model.config` shows a dense model.",
    ),
  "dp-attention": field.boolean
    .optional()
    .describe(
      "SGLang: makes the `dp` ranks one model that splits only attention. Default: as `enable-expert-parallel`.",
    ),
  spread: field.boolean
    .default(false)
    .describe(
      "Spreads engines smaller than a node over all of `nodes`, instead of packing them.",
    ),
  "kv-role": field
    .oneOf(["kv_producer", "kv_consumer", "kv_both"])
    .optional()
    .describe(
      "vLLM: NIXL's role. Default: `kv_producer` for prefill and `kv_consumer` for decode. A `kv-transfer-config` in `args` replaces the whole setting.",
    ),
  ...flagKeys,
  env: environment
    .optional()
    .describe("Environment of this role's engines, over the job's."),
});

export type RoleSettings = z.output<typeof roleSchema>;
