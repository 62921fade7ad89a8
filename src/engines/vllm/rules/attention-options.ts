// Attention's rarer back ends, and the keys of `attention-config`.
import { backEndOf, usesMla } from "./attention.js";
import {
  clash,
  feature,
  type Found,
  type Rules,
  type Terms,
  type Words,
} from "./rule.js";
import { numberIn, textIn, type ResolvedSettings } from "../settings.js";
import {
  gpuUnlessBlackwell,
  contextParallel,
  dtypeUnlessBfloat16,
} from "./words.js";

const AT = "attention-config";
const KV = "kv-cache-dtype";

/** What a back end refuses only once it is built for a layer. */
function termsOf(e: ResolvedSettings, name: string): Terms["excludes"] {
  const { model } = e;
  const {
    attentionHeads = NaN,
    kvHeads = NaN,
    headSize = 128,
  } = model?.config ?? {};
  const softCap =
    model?.size("attn_logit_softcapping") &&
    "the model's soft cap on attention logits";
  const alibi =
    (model?.value("alibi") === true || model?.type === "bloom") &&
    "the model's ALiBi";
  const sharedKv =
    model?.size("num_kv_shared_layers") && "the model's layers that share KV";
  const kv = e.text(KV) ?? "auto";
  const kvUnless = (takes: RegExp): Words =>
    !takes.test(kv) && `\`--${KV}\` ${kv}`;
  const group = Math.floor(attentionHeads / Math.max(kvHeads, e.tp));
  switch (name) {
    case "FLEX_ATTENTION":
      return [softCap, alibi, sharedKv];
    case "FLASHINFER_TS":
      return [e.isWithin(35) && (softCap || alibi || sharedKv)];
    case "HPC_ATTN":
      return [
        softCap,
        alibi,
        e.isWithin(26, 26) && kvUnless(/^(?:auto|fp8_e4m3)$/),
        headSize !== 128 && `the model's head size of ${headSize}`,
        group > 0 &&
          group !== 4 &&
          group !== 8 &&
          `${group} query heads for each KV head on a GPU`,
        e.draftedTokens > 3 && "more than 3 speculative tokens",
      ];
    case "B12X":
      return [
        softCap,
        alibi,
        contextParallel(e),
        kvUnless(/^(?:auto|bfloat16|fp8|fp8_e4m3)$/),
        dtypeUnlessBfloat16(e),
      ];
    case "FLASHINFER":
      return e.isWithin(32) && gpuUnlessBlackwell(e)
        ? [
            model?.type === "gpt_oss" &&
              e.dcp > 1 &&
              "attention sinks under decode context parallel",
            kv.startsWith("nvfp4") &&
              (e.dcp > 1 || headSize === 64) &&
              `an NVFP4 cache on the ${e.gpu?.name}, at a head size of 64 or under decode context parallel`,
          ]
        : [];
    case "FLASH_ATTN":
      return [
        e.isWithin(35) &&
          e.capability === 90 &&
          numberIn(e.key(AT, "flash_attn_version")) === 4 &&
          kv.startsWith("fp8") &&
          contextParallel(e) &&
          "FlashAttention 4 on an FP8 cache under decode context parallel",
      ];
    case "TORCH_SDPA":
      return [e.isWithin(35) && "a language model: it is for media encoders"];
    default:
      return [];
  }
}

function flexFaults(e: ResolvedSettings): Found {
  return (
    [
      ["flex_attn_q_block_size", "flex_attn_block_m", true],
      ["flex_attn_kv_block_size", "flex_attn_block_n", e.release < 35],
    ] as const
  ).map(([key, tileKey, isPowerOfTwo]) => {
    const [size = 0, tile = 1] = [key, tileKey].map((name) =>
      numberIn(e.key(AT, name)),
    );
    const fault =
      (isPowerOfTwo
        ? !Number.isInteger(Math.log2(size)) && "a power of 2"
        : size % 16 !== 0 && "a multiple of 16") ||
      (size % tile !== 0 && `a multiple of the \`${tileKey}\` of ${tile}`);
    return (
      size > 0 &&
      fault && {
        at: AT,
        message: `\`${key}\` is ${size}, which is not ${fault}`,
        hint: "fix it, or remove it",
      }
    );
  });
}

export const attentionOptionRules: Rules = {
  "attention-back-end-limit": {
    summary:
      "The attention back end lacks something that the model's layers or another setting need.",
    since: 14,
    find(e) {
      const chosen = backEndOf(e);
      return (
        chosen &&
        feature(chosen.at, `the attention back end ${chosen.name}`, {
          excludes: termsOf(e, chosen.name),
        })
      );
    },
  },
  "attention-option": {
    summary:
      "A key of `attention-config` does not suit the GPU, the cache or another key.",
    since: 23,
    find(e) {
      if (!e.json(AT)) return undefined;
      const prefill = textIn(e.key(AT, "mla_prefill_backend")).toUpperCase();
      const indexer = textIn(e.key(AT, "indexer_kv_dtype"));
      const isSparse = e.model?.size("index_topk");
      return [
        backEndOf(e)?.name === "FLEX_ATTENTION" && flexFaults(e),
        /^(?:FLASHINFER|TRTLLM_RAGGED|TOKENSPEED_MLA)$/.test(prefill) &&
          usesMla(e) &&
          feature(AT, `the \`mla_prefill_backend\` ${prefill}`, {
            excludes: [gpuUnlessBlackwell(e)],
          }),
        e.isWithin(29) &&
          isSparse &&
          indexer === "mxfp4" &&
          feature(AT, "the `indexer_kv_dtype` mxfp4", {
            excludes: [gpuUnlessBlackwell(e)],
          }),
        e.isWithin(32) &&
          isSparse &&
          e.key(AT, "indexer_sparse_logits") === true &&
          feature(AT, "`indexer_sparse_logits`", {
            excludes: [gpuUnlessBlackwell(e), contextParallel(e)],
          }),
        e.isWithin(35) &&
          e.key(AT, "minimax_m3_indexer_cp") === true &&
          indexer.endsWith("fp4") &&
          clash(
            AT,
            "`minimax_m3_indexer_cp`",
            `the \`indexer_kv_dtype\` ${indexer}`,
          ),
        e.isWithin(26) &&
          e.text(KV) === "nvfp4" &&
          e.key(AT, "use_trtllm_attention") === false && {
            ...clash(AT, "`use_trtllm_attention: false`", `\`--${KV}\` nvfp4`),
            // Later releases have a second kernel on some GPUs.
            isDoubtful: e.release > 29,
          },
      ];
    },
  },
};
