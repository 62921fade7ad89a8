// Quantised checkpoints that vLLM cannot read, and quantising while it loads.
import { Keys } from "../../../models/shape/keys.js";
import { kernelOf } from "./experts.js";
import type { Model } from "../../../models/model.js";
import { clash, feature, type Rules, type Words } from "./rule.js";
import type { ResolvedSettings } from "../settings.js";
import { gpuIfBelow, gpuUnlessBlackwell } from "./words.js";

const FLAG = "quantization";
const OPTIONS = "quantization-config";
const WHILE_LOADING =
  /^(?:fp8_per_|mxfp8$|int8_per_channel_weight_only$|nvfp4_per_token$|online$)/;

function hasOnlineTransforms(transforms: unknown): boolean {
  return /"location":"(?:input|output)"/.test(JSON.stringify(transforms ?? {}));
}

/** What a checkpoint has that vLLM refuses. */
function unreadable(
  e: ResolvedSettings,
  { method, quantization }: Model,
): Words {
  const keys = new Keys(quantization);
  const bits = Number(keys.value("bits", "w_bit"));
  switch (method) {
    case "awq":
      return e.isWithin(26) && bits > 0 && bits !== 4 && `AWQ in ${bits} bits`;
    case "gptq":
      if (!e.isWithin(23) || !e.lacks(FLAG)) return undefined;
      return keys.value("sym") === false
        ? "asymmetric GPTQ"
        : bits > 0 && bits !== 4 && bits !== 8 && `GPTQ in ${bits} bits`;
    case "fp8":
      return (
        keys.list("weight_block_size") &&
        keys.value("activation_scheme") === "static" &&
        "FP8 blocks with static activations"
      );
    case "compressed-tensors": {
      const cache = keys.section("kv_cache_scheme");
      const isPlainCache =
        cache?.value("type") === "float" &&
        cache.value("num_bits") === 8 &&
        cache.value("symmetric") === true;
      return (
        (e.isWithin(23) &&
          keys.section("sparsity_config")?.list("targets")?.length &&
          "sparse weights") ||
        (e.tp > 1 &&
          hasOnlineTransforms(quantization.transform_config) &&
          "transforms that run online, at a tp above 1") ||
        (quantization.kv_cache_scheme && !isPlainCache
          ? "a KV scheme other than symmetric FP8"
          : undefined)
      );
    }
    default:
      return undefined;
  }
}

export const checkpointRules: Rules = {
  "unreadable-checkpoint": {
    summary: "The checkpoint is quantised in a way that vLLM refuses.",
    find(e) {
      const what = e.model && unreadable(e, e.model);
      return (
        what && {
          at: FLAG,
          message: `the model's config.json describes ${what}, which vLLM refuses`,
          hint: "use another checkpoint of the model",
          // Experts have readers of their own, which take more.
          isDoubtful:
            e.model?.config.isMixtureOfExperts &&
            /^(?:awq|gptq)$/.test(e.model.method ?? ""),
        }
      );
    },
  },
  "load-time-quantization": {
    summary:
      "Quantising while the weights load does not suit the GPU, the experts' kernel or its options.",
    since: 26,
    find(e) {
      const given = e.text(FLAG);
      if (!given) return undefined;
      const kernel = kernelOf(e)?.name ?? "";
      const hasExperts = e.model?.config.isMixtureOfExperts;
      return [
        e.isWithin(26, 29) &&
          e.json(OPTIONS) &&
          !WHILE_LOADING.test(given) &&
          clash(OPTIONS, `\`--${OPTIONS}\``, `\`--${FLAG}\` ${given}`),
        e.isWithin(26, 29) &&
          WHILE_LOADING.test(given) &&
          ["linear", "moe"].map(
            (part) =>
              e.key(OPTIONS, part, "weight") &&
              e.key(OPTIONS, part, "activation") &&
              clash(
                OPTIONS,
                `an \`activation\` for \`${part}\``,
                "a `weight` that is quantised while it loads",
              ),
          ),
        feature(FLAG, `\`--${FLAG}\` ${given}`, {
          needs: [given === "online" && e.lacks(OPTIONS) && `\`--${OPTIONS}\``],
          excludes: [
            given === "nvfp4_per_token" && hasExperts && gpuUnlessBlackwell(e),
            given === "fp8_per_channel" && gpuIfBelow(89, e),
            given === "fp8_per_channel" &&
              hasExperts &&
              /^(?:marlin|flashinfer_(?:cutlass|trtllm))$/.test(kernel) &&
              e.release === 26 &&
              `the \`moe-backend\` ${kernel}`,
            given === "lut_b_moe" &&
              hasExperts &&
              !/^(?:|emulation)$/.test(kernel) &&
              `the \`moe-backend\` ${kernel}`,
          ],
        }),
      ];
    },
  },
};
