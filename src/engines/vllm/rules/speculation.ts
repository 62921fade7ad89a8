// Speculative decoding: its own settings, its draft model, and what it asks of the rest.
import { grouped } from "../../../formats/plain.js";
import { AT, isWholeModel, when } from "./drafting.js";
import { modelLacks } from "./model-kinds.js";
import { clash, feature, needs, type Rules } from "./rule.js";
import { numberIn } from "../settings.js";
import { flagIfOn, pipeline } from "./words.js";

const WITHOUT_DRAFT =
  /^(?:mtp|dspark|\[?ngram(?:_gpu|])?|suffix|extract_hidden_states)$/;
const WITHOUT_MTP =
  /^(?:llama4?|mistral|mixtral|qwen[23](?:_moe)?|gemma[23]|gpt_oss|phi3)$/;
const MTP_WITH_STAGES = /^(?:nemotron_h|glm4_moe_lite|glm_ocr)/;

/** What a draft's name says of its kind. */
function kindOf(draft: string): string | undefined {
  const name = draft.toLowerCase().replace(/\/+$/, "").split("/").at(-1) ?? "";
  return /eagle-?3(?![\d.]*b)/.test(name)
    ? "eagle3"
    : /dflash|dspark/.exec(name)?.[0];
}

export const speculationRules: Rules = {
  "speculation-incomplete": {
    summary:
      "Speculative decoding lacks its draft model or its number of tokens.",
    find: when(({ method, draft, tokens, keys }, e) => {
      if (tokens !== undefined && tokens < 1) {
        return {
          at: AT,
          message: `\`num_speculative_tokens\` is ${tokens}`,
          hint: `give 1 or more, or remove \`${AT}\``,
        };
      }
      const what = method
        ? `the speculative method ${method}`
        : "speculative decoding";
      if (tokens && !draft && !keys.subfolder && !WITHOUT_DRAFT.test(method)) {
        return {
          at: AT,
          message: `${what} needs a draft \`model\``,
          hint: "add `model`, or a `method` that needs none, such as `mtp` or `ngram`",
          // Later releases look for a draft among the model's own files.
          isDoubtful: e.release > 26,
        };
      }
      return (
        tokens === undefined &&
        (!draft || /ngram/.test(method)) &&
        method !== "suffix" && {
          at: AT,
          message: `${what} needs \`num_speculative_tokens\``,
          hint: "add it",
          isDoubtful: e.release > 26 && !/ngram/.test(method),
        }
      );
    }),
  },
  "hyphenated-key": {
    summary: "A key of `speculative-config` has `-` for `_`.",
    until: 25,
    find: (e) =>
      Object.keys(e.json(AT) ?? {}).map(
        (key) =>
          key.includes("-") && {
            at: AT,
            message: `\`--${AT}\` has no key \`${key}\` before vLLM 0.26`,
            hint: `write \`${key.replaceAll("-", "_")}\``,
          },
      ),
  },
  "draft-kind": {
    summary: "The draft model's name says that it is for another method.",
    severity: "warning",
    find: when(({ method, draft }) => {
      const kind = kindOf(draft);
      return (
        kind &&
        kind !== method &&
        (method === "eagle" ||
          (method === "eagle3" && !/eagle/i.test(draft))) && {
          at: AT,
          message: `the draft \`${draft}\` looks like one for ${kind}, but vLLM will load it with the \`method\` ${method}`,
          hint: `set \`method: ${kind}\``,
        }
      );
    }),
  },
  "draft-parallel-size": {
    summary:
      "A draft's tensor parallel size is neither 1 nor the model's, or has the wrong key.",
    find: when((speculation, { tp, release }) => {
      const { keys, method } = speculation;
      const key = "draft_tensor_parallel_size";
      const size = numberIn(keys[key]) ?? 1;
      return [
        release >= 17 &&
          keys.tensor_parallel_size !== undefined && {
            at: AT,
            message: `\`--${AT}\` takes no \`tensor_parallel_size\``,
            hint: `write \`${key}\``,
          },
        size !== 1 &&
          size !== tp &&
          !/ngram|suffix/.test(method) && {
            at: AT,
            message: `\`${key}\` is ${size}, but must be 1 or the model's tp of ${tp}`,
            hint: "remove it: the draft then gets the model's",
          },
        keys[key] !== undefined &&
          size === 1 &&
          tp > 1 &&
          isWholeModel(speculation) &&
          release >= 17 &&
          release <= 32 && {
            at: AT,
            message: `\`${key}\` is 1, but the method draft_model needs the model's tp of ${tp}`,
            hint: "remove it: the draft then gets the model's",
            isDoubtful: release > 26,
          },
      ];
    }),
  },
  "draft-length": {
    summary: "The draft's `max_model_len` is above the model's.",
    find: when(({ keys, method }, { maxLength = Infinity }) => {
      const length = numberIn(keys.max_model_len) ?? 0;
      return (
        length > maxLength &&
        !/ngram|suffix/.test(method) && {
          at: AT,
          message: `the draft's \`max_model_len\` of ${grouped(length)} is above the model's ${grouped(maxLength)}`,
          hint: "remove it: the draft then gets the model's",
        }
      );
    }),
  },
  "lookup-range": {
    summary: "The n-gram window's least size is above its greatest.",
    find: when(({ keys, method }) => {
      const least = numberIn(keys.prompt_lookup_min) ?? 0;
      const most = numberIn(keys.prompt_lookup_max) ?? Infinity;
      return (
        /ngram/.test(method) &&
        least > most && {
          at: AT,
          message: `\`prompt_lookup_min\` is ${least}, above the \`prompt_lookup_max\` of ${most}`,
          hint: "swap them",
        }
      );
    }),
  },
  "synthetic-acceptance": {
    summary:
      "The settings for synthetic acceptance do not agree with each other.",
    since: 23,
    find: when(({ keys, tokens = Infinity }) => {
      const rates = keys.synthetic_acceptance_rates;
      const length = numberIn(keys.synthetic_acceptance_length);
      const given = [rates, length].filter((value) => value !== undefined);
      if (keys.rejection_sample_method !== "synthetic") {
        return (
          given.length > 0 &&
          needs(
            AT,
            "the synthetic acceptance",
            "`rejection_sample_method: synthetic`",
          )
        );
      }
      const fault =
        (given.length !== 1 &&
          "needs either `synthetic_acceptance_length` or `synthetic_acceptance_rates`") ||
        (length !== undefined &&
          (length < 1 || length > tokens + 1) &&
          `has a length of ${length}, outside 1 to ${tokens + 1}`) ||
        (Array.isArray(rates) &&
          tokens < Infinity &&
          rates.length !== tokens &&
          `has ${rates.length} rates for ${tokens} tokens`) ||
        (Array.isArray(rates) &&
          rates.some((rate, at) => Number(rate) > Number(rates[at - 1] ?? 1)) &&
          "has a rate above 1, or above the one before it");
      return (
        fault && {
          at: AT,
          message: `synthetic acceptance ${fault}`,
          hint: "give a length of at most `num_speculative_tokens` + 1, or one falling rate for each token",
        }
      );
    }),
  },
  "no-mtp-layers": {
    summary: "The method is `mtp`, but the model has no layers for it.",
    find: when(({ method, draft }, { model, release }) => {
      if (method !== "mtp" || draft || !model) return undefined;
      const isKnown = WITHOUT_MTP.test(model.type);
      return (
        (isKnown || model.size("num_nextn_predict_layers") === 0) && {
          at: AT,
          message: `the speculative method mtp needs prediction layers, and this ${model.type} model has none`,
          hint: "use `eagle3` with a draft model, or `ngram`",
          // From 0.35 the configuration passes, and only the load can fail.
          isDoubtful: !isKnown || release >= 35,
        }
      );
    }),
  },
  "mtp-depth": {
    summary:
      "The number of speculative tokens is no multiple of the model's prediction layers.",
    find: when(({ method, draft, tokens = 0 }, { model }) => {
      const layers = model?.size("num_nextn_predict_layers");
      return (
        method === "mtp" &&
        !draft &&
        layers &&
        tokens > layers &&
        tokens % layers !== 0 && {
          at: AT,
          message: `\`num_speculative_tokens\` is ${tokens}, no multiple of the model's ${layers} prediction layers`,
          hint: `use at most ${layers}, or a multiple of it`,
          // Some families use only their first layer.
          isDoubtful: !/^(?:deepseek_v3|glm4_moe$)/.test(model?.type ?? ""),
        }
      );
    }),
  },
  "dspark-block": {
    summary: "DSpark is given fewer tokens than the block that it drafts.",
    since: 26,
    until: 26,
    find: when(({ method, draft, tokens = Infinity }, { model }) => {
      const block = model?.size("dspark_block_size") ?? 0;
      return (
        method === "dspark" &&
        !draft &&
        tokens < block && {
          at: AT,
          message: `\`num_speculative_tokens\` is ${tokens}, below the model's \`dspark_block_size\` of ${block}`,
          hint: `use ${block} or more`,
        }
      );
    }),
  },
  "fixed-speculation": {
    summary:
      "Under data parallel, vLLM drops a depth of speculation that follows the batch.",
    severity: "warning",
    since: 26,
    find: when(({ keys }, { dp }) => {
      const key = "num_speculative_tokens_per_batch_size";
      return keys[key] && dp > 1 && clash(AT, `\`${key}\``, `dp ${dp}`);
    }),
  },
  "eagle3-target": {
    summary:
      "vLLM's code for this model does not hand its hidden states to an EAGLE3 draft.",
    severity: "warning",
    find: when(
      ({ method }, e) =>
        method === "eagle3" &&
        e.model?.architecture?.endsWith("ForCausalLM") &&
        modelLacks(e, "eagle3") && {
          at: AT,
          message: `vLLM's \`${e.model.architecture}\` does not declare the interface that eagle3 needs`,
          hint: "use another method, or a newer vLLM",
        },
    ),
  },
  "speculation-with-pipeline": {
    summary: "The draft model cannot be split into pipeline stages.",
    since: 14,
    until: 29,
    find: when(
      ({ method }, { pp, model, instance }) =>
        pp > 1 &&
        (method === "eagle3" ||
          // These mostly run on builds that are newer than the limit.
          (instance.version !== undefined &&
            /^d(?:flash|spark)$/.test(method)) ||
          (method === "mtp" && !MTP_WITH_STAGES.test(model?.type ?? ""))) && {
          at: AT,
          message: `the ${method} draft model does not support pipeline parallel, and pp is ${pp}`,
          hint: `use \`tp\` or \`dp\` in place of \`pp\`, or remove \`${AT}\``,
          isDoubtful: !model || method !== "mtp",
        },
    ),
  },
  "draft-slots": {
    summary: "The slots kept for drafting leave a batch no room for tokens.",
    since: 20,
    until: 26,
    find: when((speculation, e) => {
      const { method, keys, tokens = 1 } = speculation;
      const isParallel =
        keys.parallel_drafting === true || /^d(?:flash|spark)$/.test(method);
      const slots =
        (isParallel ? tokens - 1 : 0) + Number(isWholeModel(speculation));
      const [batch] = e.batches;
      const scheduled = e.count("max-num-scheduled-tokens") ?? 1;
      if (
        !batch ||
        e.batches.some((b) => b.tokens >= scheduled + slots * b.sequences)
      )
        return undefined;
      const kept = slots * batch.sequences;
      return {
        at: e.lacks("max-num-batched-tokens") ? AT : "max-num-batched-tokens",
        message: `drafting keeps ${slots} × ${grouped(batch.sequences)} (\`--max-num-seqs\`) = ${grouped(kept)} slots of a \`--max-num-batched-tokens\` of ${grouped(batch.tokens)}, which leaves ${scheduled > 1 ? `too few for the \`--max-num-scheduled-tokens\` of ${grouped(scheduled)}` : "none"}`,
        hint: `raise \`max-num-batched-tokens\` well above ${kept + scheduled - 1}, or lower \`max-num-seqs\``,
      };
    }),
  },
  "speculation-conflict": {
    summary:
      "This kind of speculative decoding does not work with another setting.",
    since: 14,
    find: when(({ method, keys, tokens = 0 }, e) => {
      const [async, fast] = ["async-scheduling", "kv-sharing-fast-prefill"];
      const isAsync = e.release <= 32 && e.isOn(async);
      const needed = e.batches.map(({ sequences }) => sequences * (tokens + 1));
      return [
        isAsync &&
          /^(?:ngram|suffix|medusa|mlp_speculator)$/.test(method) &&
          clash(async, `\`--${async}\``, `the speculative method ${method}`),
        isAsync &&
          keys.disable_padded_drafter_batch === true &&
          clash(async, `\`--${async}\``, "`disable_padded_drafter_batch`"),
        e.release <= 32 &&
          e.isOn("logits-processors") &&
          clash(
            "logits-processors",
            "`--logits-processors`",
            "speculative decoding",
          ),
        e.isOn(fast) &&
          /^(?:eagle3?|mtp|dflash|dspark)$/.test(method) &&
          clash(fast, `\`--${fast}\``, `the speculative method ${method}`),
        keys.enable_adaptive_verification === true &&
          e.isWithin(29) &&
          feature(AT, "`enable_adaptive_verification`", {
            needs: [
              e.isWithin(32) &&
                /^(?:NONE|PIECEWISE)$/.test(e.graphMode) &&
                "a `cudagraph_mode` with full graphs",
            ],
            excludes: [
              pipeline(e),
              flagIfOn(e, "enable-lora"),
              e.isWithin(32) &&
                keys.use_local_argmax_reduction === true &&
                /^(?:eagle3?|mtp|draft_model)$/.test(method) &&
                "`use_local_argmax_reduction`",
              e.isWithin(32) && flagIfOn(e, "enable-return-routed-experts"),
            ],
          }),
        e.isOn("enable-lora") &&
          needed.length > 0 &&
          e.batches.every(
            (batch) => batch.tokens < batch.sequences * (tokens + 1),
          ) &&
          needs(
            "enable-lora",
            "`--enable-lora` beside speculative decoding",
            `a \`--max-num-batched-tokens\` of ${Math.max(...needed)}`,
          ),
      ];
    }),
  },
};
