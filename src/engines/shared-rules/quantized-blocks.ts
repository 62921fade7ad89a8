// A matrix that is split over GPUs must keep whole the columns that share a scale.
// Both engines raise this as they build a layer, in the `create_weights` of quantization/fp8.py and its kin.
import type { Model } from "../../models/model.js";
import { Keys } from "../../models/shape/keys.js";

/** For ModelOpt's `quant_algo`, the columns that share a scale. */
const MODELOPT_GROUPS = new Map([
  ["NVFP4", 16],
  ["W4A16_NVFP4", 16],
  ["MXFP8", 32],
  ["FP8_PB_WO", 128],
]);

export interface Grain {
  readonly size: number;
  /** An FP8 square, and not a group of integers. */
  readonly isBlock: boolean;
}

/** A checkpoint in compressed-tensors whose layers all have one scheme. */
export function schemeOf({ method, quantization }: Model): Keys | undefined {
  if (method !== "compressed-tensors") return undefined;
  const groups = Object.values(Object(quantization.config_groups) as object);
  return groups.length === 1 ? new Keys(groups[0]) : undefined;
}

/** The width that must stay whole on each GPU. */
function grainOf(model: Model): Grain | undefined {
  const group = MODELOPT_GROUPS.get(model.quantization.quant_algo as string);
  if (group) return { size: group, isBlock: false };
  const weights = /^(?:fp8|awq|gptq)$/.test(model.method ?? "")
    ? new Keys(model.quantization)
    : schemeOf(model)?.section("weights");
  // Where columns are reordered, each GPU keeps all the scales.
  const order = String(weights?.value("desc_act", "actorder"));
  if (!weights || /^(?:true|group|dynamic)$/.test(order)) return undefined;
  const [block] = weights.list("weight_block_size", "block_structure") ?? [];
  const size = Number(block ?? weights.value("group_size"));
  return size > 1 ? { size, isBlock: block !== undefined } : undefined;
}

/** Into how many parts an engine cuts each feed-forward network. */
export interface Split {
  readonly dense: number;
  /** 1 where the engine keeps an expert whole, or pads its parts. */
  readonly experts: (grain: Grain) => number;
}

export interface CutBlock {
  readonly isOfExperts: boolean;
  readonly message: string;
  /** The largest smaller number of parts that cuts no block. */
  readonly parts: number;
  readonly isDoubtful: boolean;
}

export function cutBlock(model: Model, split: Split): CutBlock | undefined {
  const grain = grainOf(model);
  if (!grain || model.value("expert_dtype") || model.isDeepSeekV4)
    return undefined;
  const cut = (
    isOfExperts: boolean,
    width: number | undefined,
    parts: number,
  ): CutBlock | undefined => {
    if (!width || parts <= 1 || (width / parts) % grain.size === 0)
      return undefined;
    const isWhole = (size: number): boolean =>
      size < parts && (width / size) % grain.size === 0;
    return {
      isOfExperts,
      message: `${isOfExperts ? "an expert's" : "the MLP's"} ${width} columns over ${parts} GPUs are ${Math.floor(width / parts)} each, no multiple of the ${model.method} block of ${grain.size}`,
      parts: [16, 8, 4, 2].find(isWhole) ?? 1,
      // GPTQ has kernels that only answer wrongly, and other formats may leave these layers whole.
      isDoubtful: !/^(?:fp8|awq)$/.test(model.method ?? ""),
    };
  };
  const dense = cut(false, model.size("intermediate_size"), split.dense);
  if (!model.config.isMixtureOfExperts) return dense;
  const width = model.size("moe_intermediate_size", "intermediate_size");
  return (
    cut(true, width, split.experts(grain)) ??
    (model.size("first_k_dense_replace") ? dense : undefined)
  );
}
