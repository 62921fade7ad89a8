// Watermarks, sampling masks, and sampling that is shared between GPUs.
import { speculationOf } from "./drafting.js";
import { feature, type Found, type Rules } from "./rule.js";
import type { ResolvedSettings } from "../settings.js";
import { flagIfOn } from "./words.js";

const MASK = "return-sampling-mask";
const SHARDED = "enable-batch-sharded-sampling";
const WATERMARK = "watermark-config";

function watermarkFaults(e: ResolvedSettings): Found {
  const speculation = speculationOf(e);
  if (!speculation || !e.json(WATERMARK)) return undefined;
  const { keys, method } = speculation;
  return feature(WATERMARK, "a watermark beside speculative decoding", {
    needs: [
      keys.draft_sample_method !== "probabilistic" &&
        "`draft_sample_method: probabilistic`",
      (keys.rejection_sample_method ?? "standard") !== "standard" &&
        "`rejection_sample_method: standard`",
      e.key(WATERMARK, "algorithm") !== "dual_key_gumbel" &&
        e.key(WATERMARK, "allow_target_only_watermarking") !== true &&
        "`algorithm: dual_key_gumbel` or `allow_target_only_watermarking`",
    ],
    excludes: [
      e.isWithin(35) &&
        /ngram|suffix/.test(method) &&
        `the speculative method ${method}`,
    ],
  });
}

function shardingFaults(e: ResolvedSettings): Found {
  const targets = e.text("lora-target-modules") ?? "lm_head";
  return feature(SHARDED, `\`--${SHARDED}\``, {
    needs: [
      e.tp === 1 && "a tp above 1",
      (e.count("max-num-seqs") ?? Infinity) < e.tp &&
        `a \`--max-num-seqs\` of ${e.tp} or more`,
    ],
    excludes: [
      e.text("max-logprobs") === "-1" && "`--max-logprobs` -1",
      flagIfOn(e, MASK),
      e.isWithin(35) &&
        e.isOn("enable-lora") &&
        targets.includes("lm_head") &&
        "LoRA on the `lm_head`",
    ],
  });
}

export const samplingRules: Rules = {
  "sampling-conflict": {
    summary:
      "A watermark, a sampling mask or sharded sampling needs, or excludes, another setting.",
    since: 29,
    find: (e) => [
      e.isWithin(32) && watermarkFaults(e),
      e.isOn(SHARDED) && shardingFaults(e),
      e.isOn(MASK) &&
        feature(MASK, `\`--${MASK}\``, {
          needs: [
            e.differsFrom("logprobs-mode", "processed_logprobs") &&
              "`--logprobs-mode processed_logprobs`",
          ],
          excludes: [
            flagIfOn(e, "logits-processors"),
            e.speculation?.enable_adaptive_verification === true &&
              "`enable_adaptive_verification`",
          ],
        }),
    ],
  },
};
