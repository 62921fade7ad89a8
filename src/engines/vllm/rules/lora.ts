// LoRA adapters on a mixture of experts.
import { kernelOf } from "./experts.js";
import { clash, feature, type Finding, type Rules } from "./rule.js";
import type { ResolvedSettings } from "../settings.js";
import { flagIfOn } from "./words.js";

const AT = "enable-lora";
const WHAT = `\`--${AT}\` under expert parallel`;
const FIX = "set `enable-expert-parallel: false`, or remove `enable-lora`";

function expertParallelFaults(e: ResolvedSettings): Finding[] {
  if (e.release <= 20)
    return [{ ...clash(AT, `\`--${AT}\``, "expert parallel"), hint: FIX }];
  const exchange = e.text("all2all-backend") ?? "";
  return feature(AT, WHAT, {
    excludes: [
      /^(?:deepep|flashinfer|mori|nixl)/.test(exchange) &&
        `the \`--all2all-backend\` ${exchange}`,
      flagIfOn(e, "fully-sharded-loras"),
    ],
  });
}

export const loraRules: Rules = {
  "lora-on-experts": {
    summary:
      "LoRA on a model's experts does not work with their kernel, or with how they are spread over the GPUs.",
    since: 14,
    find(e) {
      if (!e.isOn(AT) || !e.model?.config.isMixtureOfExperts) return undefined;
      const kernel = kernelOf(e);
      // With a list of modules, the experts may be left alone.
      const isSpread =
        e.expertParallel && e.tp * e.dp > 1 && e.lacks("lora-target-modules");
      return [
        isSpread && expertParallelFaults(e),
        isSpread &&
          e.isWithin(23) &&
          e.tp > 1 &&
          e.dp > 1 && {
            ...clash(AT, WHAT, `both tp ${e.tp} and dp ${e.dp}`),
            hint: `use only one of them, or ${FIX}`,
            // Most families then split their tokens over tp, but not all.
            isDoubtful: true,
          },
        e.isWithin(26) &&
          e.model.method === "fp8" &&
          kernel &&
          /^(?:flashinfer_(?:trtllm|cutlass)|deep_gemm)$/.test(kernel.name) && {
            ...clash(AT, `\`--${AT}\``, `the \`moe-backend\` ${kernel.name}`),
            hint: "use the `moe-backend` triton or marlin",
            isDoubtful: e.release > 26,
          },
      ];
    },
  },
};
