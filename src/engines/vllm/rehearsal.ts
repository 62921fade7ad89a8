// The settings that have to follow when an engine is made smaller for a rehearsal.
import type { JsonMap } from "../../formats/json.js";
import type { Rehearsing, RoleInput, Sizes } from "../engine.js";
import { flagOf, readTokenCount } from "../flags/flag.js";
import { jsonFlag } from "../flags/json-flag.js";
import type { ModelConfig } from "../../models/config.js";
import { speculationKeys } from "./speculation.js";

export const rehearsing: Rehearsing = {
  configFlag: "hf-overrides",
  layerVariables: ["VLLM_PP_LAYER_PARTITION"],
  // EAGLE3 reads three different layers of the model.
  fewestLayers: ({ flags }) =>
    /eagle/i.test(
      JSON.stringify(flags.filter(({ name }) => name.startsWith("spec"))),
    )
      ? 8
      : 1,
  flagsFor,
};

function flagsFor(
  { flags }: RoleInput,
  { tp, dp }: Sizes,
  config: ModelConfig | undefined,
): JsonMap {
  const changed: JsonMap = {};
  const context = "decode-context-parallel-size";
  const dcp = readTokenCount(flagOf(flags, context)) ?? 1;
  // Without latent attention, it only splits the KV heads that tp would copy.
  const room = config && !config.latent ? tp / (config.kvHeads ?? 1) : tp;
  if (dcp > 1 && (tp % dcp !== 0 || dcp > room)) {
    changed[context] = room > 1 && dcp % room === 0 ? room : 1;
    if (changed[context] === 1 && flagOf(flags, "dcp-comm-backend")) {
      changed["dcp-comm-backend"] = "ag_rs";
    }
  }

  if (tp * dp === 1 && flagOf(flags, "enable-eplb")?.value === true) {
    changed["enable-eplb"] = false;
    if (flagOf(flags, "enable-elastic-ep"))
      changed["enable-elastic-ep"] = false;
    const balancing = jsonFlag(flags, "eplb-config");
    if (balancing?.num_redundant_experts) {
      changed["eplb-config"] = { ...balancing, num_redundant_experts: 0 };
    }
  }

  if (Number(speculationKeys(flags)?.draft_tensor_parallel_size) > tp) {
    changed["speculative-config"] = {
      ...jsonFlag(flags, "speculative-config"),
      draft_tensor_parallel_size: tp,
    };
  }
  return changed;
}
