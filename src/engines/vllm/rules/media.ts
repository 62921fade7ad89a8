// Images, video and audio: their processor, their encoder and their caches.
import { clash, feature, needs, type Rules } from "./rule.js";
import type { ResolvedSettings } from "../settings.js";
import { gpuIfBelow } from "./words.js";

const ENCODER = "mm-encoder-attn-backend";
const ENCODER_DTYPE = "mm-encoder-attn-dtype";
const TEXT_ONLY = "a model that takes only text";

/** Families name their encoders' keys in many ways, so any hint of one counts. */
function isTextOnly({ model }: ResolvedSettings): boolean {
  return (
    model?.architecture?.endsWith("ForCausalLM") === true &&
    !Object.keys(model.config.root).some((key) =>
      /vis|audio|image|video|img|mm_|speech|encoder/.test(key),
    )
  );
}

export const mediaRules: Rules = {
  "media-cache-setting": {
    summary:
      "A setting does not suit the cache of a multimodal model's processor.",
    since: 14,
    find(e) {
      if (!e.model?.isMultimodal) return undefined;
      const [workers, size, type] = [
        "renderer-num-workers",
        "mm-shm-cache-max-object-size-mb",
        "mm-processor-cache-type",
      ];
      const isCached =
        e.lacks("mm-processor-cache-gb") ||
        Number(e.text("mm-processor-cache-gb")) > 0;
      return [
        e.isWithin(20, 26) &&
          (e.count(workers) ?? 1) > 1 &&
          isCached &&
          needs(
            workers,
            `\`--${workers}\` above 1`,
            "`--mm-processor-cache-gb 0`",
          ),
        (e.count(size) ?? 128) !== 128 &&
          (e.lacks(type) || e.text(type) === "lru") &&
          needs(size, `\`--${size}\``, `\`--${type} shm\``),
      ];
    },
  },
  "media-setting": {
    summary:
      "A setting for media does not suit the model or the engine's part.",
    since: 14,
    find(e) {
      const role = e.key("ec-transfer-config", "ec_role");
      const encoder = e.text(ENCODER)?.toUpperCase();
      return [
        isTextOnly(e) && [
          e.isOn("default-mm-loras") &&
            clash("default-mm-loras", "`--default-mm-loras`", TEXT_ONLY),
          e.isWithin(29) &&
            role === "ec_producer" &&
            clash("ec-transfer-config", "the `ec_role` ec_producer", TEXT_ONLY),
        ],
        e.model?.isMultimodal &&
          e.capability &&
          e.isWithin(20) &&
          encoder &&
          e.isOff("language-model-only") &&
          !/^(?:FLASH_ATTN|TRITON_ATTN|TORCH_SDPA|FLASHINFER)$/.test(
            encoder,
          ) && {
            at: ENCODER,
            message: `the \`--${ENCODER}\` ${encoder} does not run an encoder on the ${e.gpu?.name}`,
            hint: "use FLASH_ATTN, TRITON_ATTN, TORCH_SDPA or FLASHINFER",
          },
        e.isWithin(26) &&
          e.model?.isMultimodal &&
          e.text(ENCODER_DTYPE) === "fp8" &&
          e.isOff("language-model-only") &&
          feature(ENCODER_DTYPE, `\`--${ENCODER_DTYPE}\` fp8`, {
            excludes: [gpuIfBelow(100, e)],
          }),
        e.isWithin(29) &&
          e.model?.isMultimodal &&
          e.text("mm-processor-device") === "cuda" &&
          feature("mm-processor-device", "`--mm-processor-device` cuda", {
            needs: [
              role !== "ec_producer" &&
                e.lacks("config") &&
                "the `ec_role` ec_producer",
            ],
          }),
        e.isWithin(29) &&
          e.text("video-pruning-method") === "vidcom2" &&
          Number(e.text("video-pruning-rate")) > 0 &&
          e.model?.type.startsWith("qwen2_5_vl") &&
          clash(
            "video-pruning-method",
            "`--video-pruning-method` vidcom2",
            "this model, which prunes only by evs",
          ),
        e.isWithin(29) &&
          e.model?.value("is_encoder_decoder") === true &&
          e.isOn("enable-prompt-embeds") &&
          clash(
            "enable-prompt-embeds",
            "`--enable-prompt-embeds`",
            "an encoder-decoder model",
          ),
      ];
    },
  },
};
