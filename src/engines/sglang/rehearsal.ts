import type { Rehearsing } from "../engine.js";
import { countOf } from "./tokens.js";

/** Sizes that must divide `--tp-size`. */
const PARTS = ["ep-size", "moe-dense-tp-size", "moe-dp-size", "attn-cp-size"];

export const rehearsing: Rehearsing = {
  configFlag: "json-model-override-args",
  layerVariables: ["SGLANG_PP_LAYER_PARTITION"],
  flagsFor({ settings, flags }, { tp, dp }) {
    const dpAttention =
      settings["dp-attention"] ?? settings["enable-expert-parallel"];
    const whole = dpAttention ? tp * dp : tp;
    const unfit = PARTS.filter(
      (name) => whole % (countOf(flags, name) ?? 1) !== 0,
    );
    return Object.fromEntries(unfit.map((name) => [name, whole]));
  },
};
