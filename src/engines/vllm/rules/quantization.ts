// Number formats against the checkpoint, the GPU and the parallel sizes.
import type { Model } from "../../../models/model.js";
import { schemeOf } from "../../shared-rules/quantized-blocks.js";
import { clash, type Rules } from "./rule.js";
import type { ResolvedSettings } from "../settings.js";

const FLAG = "quantization";
const NO_FLOAT16 = /^(?:gemma2|gemma3|gemma3_text|glm4)$/;

/** For a checkpoint's `quant_method`, the values of `--quantization` that can read it. */
const READERS = new Map([
  ["fp8", /fp8$|^humming$/],
  ["awq", /awq|marlin|^(?:moe_wna16|humming|inc)$/],
  ["gptq", /gptq|marlin|^(?:moe_wna16|humming|inc)$/],
  ["compressed-tensors", /^(?:compressed-tensors|humming)$/],
  ["mxfp4", /mxfp4|^humming$/],
  ["bitsandbytes", /^bitsandbytes$/],
]);

/** The lowest compute capability for each `quant_method`. */
const OLDEST_GPU = new Map([
  ["mxfp4", 80],
  ["fp_quant", 100],
]);

function dtypeOf(e: ResolvedSettings): string | undefined {
  const given = e.text("dtype");
  return given === "half" ? "float16" : given === "float" ? "float32" : given;
}

function hasInt8Activations(model: Model): boolean {
  const inputs = schemeOf(model)?.section("input_activations");
  return inputs?.value("type") === "int" && inputs.value("num_bits") === 8;
}

export const quantizationRules: Rules = {
  "float16-model": {
    summary: "vLLM refuses float16 for a model that overflows in it.",
    find: (e) =>
      e.model &&
      dtypeOf(e) === "float16" &&
      NO_FLOAT16.test(e.model.type) && {
        at: "dtype",
        message: `vLLM refuses \`--dtype\` float16 for a ${e.model.type} model, whose numbers overflow in it`,
        hint: "use `bfloat16`, or `float32` on a GPU without it",
      },
  },
  "format-card": {
    summary: "The GPU has no kernels for the dtype or the checkpoint's format.",
    find(e) {
      const { capability = Infinity, gpu } = e;
      const method = e.model?.method ?? "";
      const least = OLDEST_GPU.get(method) ?? 0;
      return [
        ["dtype", "kv-cache-dtype"].map(
          (flag) =>
            e.text(flag) === "bfloat16" &&
            capability < 80 && {
              at: flag,
              message: `\`--${flag}\` bfloat16 needs compute capability 8.0, which the ${gpu?.name} lacks`,
              hint: "use `float16`",
            },
        ),
        capability < least && {
          at: FLAG,
          message: `the model's ${method} weights need compute capability ${(least / 10).toFixed(1)}, which the ${gpu?.name} lacks`,
          hint: "use another checkpoint of the model, or a newer GPU",
        },
        e.model &&
          (e.capability ?? 0) >= 100 &&
          hasInt8Activations(e.model) && {
            at: FLAG,
            message: `the model's INT8 activations (W8A8) have no CUTLASS kernel on the ${gpu?.name}`,
            hint: "use an FP8 checkpoint of the model",
            isDoubtful: true,
          },
      ];
    },
  },
  "quantized-dtype": {
    summary: "The checkpoint's format does not work with this dtype.",
    find(e) {
      const [dtype, method = e.text(FLAG) ?? ""] = [
        dtypeOf(e),
        e.model?.method,
      ];
      const isRefused =
        dtype === "float32"
          ? /^(?:fp8|awq|gptq|mxfp4|modelopt)/.test(method)
          : dtype === "float16" && method === "mxfp4";
      return (
        isRefused && {
          ...clash("dtype", `\`--dtype\` ${dtype}`, `${method} weights`),
          hint: "use `bfloat16`, or remove `dtype`",
        }
      );
    },
  },
  "quantization-mismatch": {
    summary: "`quantization` names another format than the checkpoint has.",
    find(e) {
      const [given, model] = [e.text(FLAG), e.model];
      if (!given || !model) return undefined;
      const hint = "remove the flag: vLLM reads the format from the checkpoint";
      if (!model.value("quantization_config")) {
        return (
          /awq|gptq|^compressed-tensors$/.test(given) && {
            at: FLAG,
            message: `\`--${FLAG}\` ${given} reads a checkpoint that is already quantised, and this config.json describes none`,
            hint: `remove the flag, or use a checkpoint in ${given}`,
            // It may be described in a file beside config.json.
            isDoubtful: true,
          }
        );
      }
      return (
        READERS.get(model.method ?? "")?.test(given) === false && {
          at: FLAG,
          message: `\`--${FLAG}\` is ${given}, but the checkpoint is in ${model.method}`,
          hint,
          // Later releases can quantise what a checkpoint has left whole.
          isDoubtful:
            e.release > 26 && /_per_|^(?:online|mxfp\d|nvfp4|int8)/.test(given),
        }
      );
    },
  },
  "retired-quantization": {
    summary: "vLLM no longer takes this way to quantise.",
    since: 14,
    find(e) {
      const given = e.text(FLAG) ?? e.model?.method;
      return (
        given === "fbgemm_fp8" &&
        e.isOff("allow-deprecated-quantization") && {
          at: FLAG,
          message: "vLLM refuses the deprecated format fbgemm_fp8",
          hint: "set `allow-deprecated-quantization`, or use another checkpoint",
        }
      );
    },
  },
  "e5m2-cache": {
    summary: "An FP8 checkpoint does not work with an `fp8_e5m2` KV cache.",
    find: (e) =>
      e.text("kv-cache-dtype") === "fp8_e5m2" &&
      e.model?.method === "fp8" && {
        ...clash(
          "kv-cache-dtype",
          "`--kv-cache-dtype` fp8_e5m2",
          "an FP8 checkpoint",
        ),
        hint: "use `fp8`",
      },
  },
  "bitsandbytes-parallel": {
    summary:
      "A checkpoint in bitsandbytes cannot be split by tensor parallelism.",
    until: 26,
    find: ({ model, tp }) =>
      tp > 1 &&
      model?.method === "bitsandbytes" && {
        ...clash("tp", `tp ${tp}`, "a checkpoint in bitsandbytes"),
        hint: "use `pp` in place of `tp`, or another checkpoint",
      },
  },
};
