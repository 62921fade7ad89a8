// The kernels of quantised linear layers.
import { formatOf } from "./experts.js";
import { clash, type Rules } from "./rule.js";
import type { ResolvedSettings } from "../settings.js";

/** The back ends that have no kernel for a format. From 0.29, vLLM then picks another. */
const WITHOUT_KERNEL: Record<string, RegExp> = {
  fp8: /^(?:flashinfer_(?:cutedsl|trtllm|cudnn|b12x)|machete|fbgemm|conch|exllama|emulation)$/,
  nvfp4: /^(?:triton|deep_gemm|torch|aiter|machete|conch|exllama)$/,
};

function lacksFp4({ capability }: ResolvedSettings, backEnd: string): boolean {
  const least = backEnd === "flashinfer_b12x" ? 120 : 100;
  return (
    /^(?:flashinfer|cutlass)/.test(backEnd) && (capability ?? least) < least
  );
}

export const linearRules: Rules = {
  "linear-kernel": {
    summary:
      "The kernel for linear layers does not take the checkpoint's number format, or the GPU.",
    since: 23,
    find(e) {
      const kernel = e.choice(
        "linear-backend",
        "kernel-config",
        "linear_backend",
      );
      const format = kernel && e.model && formatOf(e.model);
      if (!kernel || !format || !e.lacks("quantization")) return undefined;
      const name = kernel.name.toLowerCase();
      const other =
        (e.release <= 26 &&
          WITHOUT_KERNEL[format]?.test(name) &&
          `the model's ${format} layers`) ||
        (format === "nvfp4" &&
          lacksFp4(e, name) &&
          `nvfp4 layers on the ${e.gpu?.name}`);
      return (
        other && {
          ...clash(kernel.at, `the \`linear-backend\` ${name}`, other),
          hint: "remove the setting: vLLM then picks a kernel for each layer",
          // An NVFP4 checkpoint may have only its experts in that format.
          isDoubtful: format === "nvfp4" && e.model?.config.isMixtureOfExperts,
        }
      );
    },
  },
};
