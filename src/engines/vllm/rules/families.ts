// What vLLM's code for one family of models refuses.
import { backEndOf } from "./attention.js";
import { speculationOf } from "./drafting.js";
import { feature, type Rules, type Terms, type Words } from "./rule.js";
import { numberIn, type ResolvedSettings } from "../settings.js";
import {
  contextParallel,
  flagIfOn,
  kvConnector,
  overlap,
  pipeline,
} from "./words.js";

function backEndIf(e: ResolvedSettings, names: RegExp): Words {
  const name = backEndOf(e)?.name ?? "";
  return name !== "" && names.test(name) && `the attention back end ${name}`;
}

function methodIf(e: ResolvedSettings, methods: RegExp): Words {
  const method = speculationOf(e)?.method ?? "";
  return (
    method !== "" && methods.test(method) && `the speculative method ${method}`
  );
}

function nvfp4Cache(e: ResolvedSettings): Words {
  return e.text("kv-cache-dtype")?.startsWith("nvfp4") && "an NVFP4 KV cache";
}

/** By architecture, with the first release that says so. */
const FAMILIES: readonly (readonly [
  RegExp,
  number,
  (e: ResolvedSettings) => Terms,
])[] = [
  [/^DeepseekV41/, 32, (e) => ({ excludes: [methodIf(e, /^mtp$/)] })],
  [
    /^AliceAI/,
    35,
    (e) => ({
      excludes: [pipeline(e), methodIf(e, /^(?:eagle3|dflash|dspark)$/)],
    }),
  ],
  [
    /^DiffusionGemma/,
    26,
    (e) => ({
      excludes:
        e.release < 35
          ? [backEndIf(e, /^FLASHINFER$/)]
          : [
              backEndIf(e, /^FLASHINFER$/) &&
                (nvfp4Cache(e) || contextParallel(e)),
            ],
    }),
  ],
  [
    /^Inkling(?!2)/,
    26,
    (e) => ({
      needs: [
        e.isOn("enable-lora") &&
          (e.lacksVariable("INKLING_MULTIMEM_AR") ||
            e.variable("INKLING_MULTIMEM_AR") === "1") &&
          "`INKLING_MULTIMEM_AR=0` for LoRA",
      ],
      excludes: [
        e.isWithin(26, 26) &&
          methodIf(e, /^mtp$/) &&
          e.draftedTokens > 1 &&
          "more than one speculative token",
      ],
    }),
  ],
  [
    /^MiniMaxM3Sparse/,
    35,
    (e) => {
      const { attentionHeads = 0, kvHeads = 0 } = e.model?.config ?? {};
      return {
        excludes: [
          attentionHeads > 0 &&
            attentionHeads / Math.max(kvHeads, e.tp) !== 16 &&
            nvfp4Cache(e) &&
            `an NVFP4 KV cache at tp ${e.tp}`,
        ],
      };
    },
  ],
  [
    /^NemotronLabsDiffusionModel$/,
    35,
    (e) => ({
      excludes: [
        pipeline(e),
        backEndIf(e, /^FLASHINFER$/),
        (numberIn(e.key("attention-config", "flash_attn_version")) ?? 4) !==
          4 &&
          backEndIf(e, /^FLASH_ATTN$/) &&
          "a `flash_attn_version` other than 4",
      ],
    }),
  ],
  [
    /^Qwen3_5ForSlotDecision$/,
    35,
    (e) => ({
      excludes: [
        kvConnector(e),
        flagIfOn(e, "kv-offloading-size"),
        methodIf(e, /./),
        contextParallel(e),
        overlap(e),
        backEndIf(e, /^(?!TRITON_ATTN$)/),
      ],
    }),
  ],
  [
    /^Qwen4Exp/,
    29,
    (e) => ({
      excludes: [
        methodIf(e, /^(?!mtp$|\[?ngram)/),
        e.release < 35 && e.model?.hasEngram && overlap(e),
      ],
    }),
  ],
  [
    /^UnlimitedOCR/,
    26,
    (e) => ({
      excludes: [
        e.isWithin(26, 32) &&
          backEndIf(e, /^(?!FLASH_ATTN$|TRITON_ATTN$|FLEX_ATTENTION$)/),
        e.isWithin(35) &&
          e.model?.value("sparse_attention_config") !== undefined &&
          (pipeline(e) ||
            contextParallel(e) ||
            overlap(e) ||
            flagIfOn(e, "enable-lora") ||
            backEndIf(e, /^(?!FLASH_ATTN$|FLASHINFER$|ROCM_AITER_FA$)/)),
      ],
    }),
  ],
];

export const familyRules: Rules = {
  "family-limit": {
    summary: "vLLM's code for this family of models refuses a setting.",
    since: 26,
    find(e) {
      const name = e.model?.architecture ?? "";
      const [, since, termsOf] =
        FAMILIES.find(([names]) => names.test(name)) ?? [];
      return (
        since &&
        e.isWithin(since) &&
        termsOf &&
        feature("", `the model's \`${name}\``, termsOf(e)).map((finding) => ({
          ...finding,
          hint: "change that setting",
        }))
      );
    },
  },
};
