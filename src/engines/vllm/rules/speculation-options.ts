// Options of speculative decoding that belong to one method, or that need another setting.
import type { Json } from "../../../formats/json.js";
import { AT, isWholeModel, when } from "./drafting.js";
import { clash, feature, needs, type Rules } from "./rule.js";
import { numberIn, numbersIn, textIn } from "../settings.js";
import { flagIfOn } from "./words.js";

const SCHEDULE = "num_speculative_tokens_per_batch_size";

/** Each key, the methods that are known to refuse it, and the first and last release that say so. */
const REFUSED_BY = [
  ["use_heterogeneous_vocab", /^(?!draft_model$)./, 26, 32],
  [
    "disable_padded_drafter_batch",
    /^(?:extract_hidden_states|dflash)$/,
    20,
    26,
  ],
  ["dspark_draft_topk", /^(?:ngram|suffix|eagle)/, 35, Infinity],
  ["xpress_topc", /^(?:ngram|suffix|eagle|mtp)/, 35, Infinity],
  ["draft_lm_head_quantization", /^(?:ngram|suffix)/, 35, Infinity],
  [
    "index_share_for_mtp_iteration",
    /^(?:ngram|suffix|eagle|dflash)/,
    35,
    Infinity,
  ],
  ["prefill_context_kv_only", /^(?:ngram|suffix|eagle|mtp)/, 35, Infinity],
  ["parallel_drafting", /^(?:ngram|suffix|mtp)/, 35, Infinity],
] as const;

/** What is wrong with a list of `[first batch size, last, tokens]`. */
function scheduleFault(given: Json): string | undefined {
  const rows = [given]
    .flat()
    .map(numbersIn)
    .toSorted(([a = 0], [b = 0]) => a - b);
  if (rows.length === 0 || rows.some((row) => row.length !== 3))
    return "is no list of `[first batch size, last, tokens]`";
  if (rows[0]?.[0] !== 1) return "does not start at a batch of 1";
  const bad = rows.find(
    ([first = 0, last = 0, tokens = 0], at) =>
      last < first || tokens < 0 || first <= (rows[at - 1]?.[1] ?? 0),
  );
  return (
    bad &&
    `has [${bad.join(", ")}], which runs backwards, overlaps the range before it or has negative tokens`
  );
}

export const speculationOptionRules: Rules = {
  "speculation-option": {
    summary:
      "An option of speculative decoding is for another method, or needs another setting.",
    since: 20,
    find: when((speculation, e) => {
      const { keys, method, draft, tokens = Infinity } = speculation;
      const sampler = textIn(keys.rejection_sample_method);
      const window = numberIn(keys.fly_window_size);
      const draftDcp = numberIn(keys.draft_decode_context_parallel_size) ?? 1;
      const copies = "draft_num_redundant_experts";
      return [
        REFUSED_BY.map(
          ([key, methods, since, until]) =>
            e.isWithin(since, until) &&
            Boolean(keys[key]) &&
            methods.test(method) &&
            clash(AT, `\`${key}\``, `the speculative method ${method}`),
        ),
        e.isWithin(26, 32) &&
          keys.use_heterogeneous_vocab === true &&
          keys.draft_sample_method === "probabilistic" &&
          clash(
            AT,
            "`use_heterogeneous_vocab`",
            "`draft_sample_method: probabilistic`",
          ),
        e.isWithin(20, 26) &&
          keys.disable_padded_drafter_batch === true &&
          isWholeModel(speculation) &&
          clash(
            AT,
            "`disable_padded_drafter_batch`",
            "the speculative method draft_model",
          ),
        e.isWithin(23, 32) &&
          method === "custom_class" &&
          draft &&
          !draft.includes(".") &&
          needs(
            AT,
            "the method custom_class",
            "a `model` such as `module.Class`",
          ),
        e.isWithin(35) && [
          (sampler === "fly" || (sampler === "synthetic" && window)) &&
            tokens <= (window ?? 1) &&
            needs(
              AT,
              "FLy",
              `a \`num_speculative_tokens\` above ${window ? `the \`fly_window_size\` of ${window}` : 1}`,
            ),
          /^(?:fly|synthetic)$/.test(sampler) &&
            feature(AT, `\`rejection_sample_method: ${sampler}\``, {
              excludes: [
                flagIfOn(e, "masked-token-ids"),
                sampler === "fly" &&
                  method === "extract_hidden_states" &&
                  `the method ${method}`,
              ],
            }),
          method === "dfly" &&
            feature(AT, "the speculative method dfly", {
              excludes: [
                tokens > 16 &&
                  tokens < Infinity &&
                  "more than 16 speculative tokens",
                keys.enable_adaptive_verification === true &&
                  "`enable_adaptive_verification`",
                /^(?:fly|block)$/.test(sampler) &&
                  `\`rejection_sample_method: ${sampler}\``,
              ],
            }),
          /^(?:eagle3?|mtp|draft_model)$/.test(method) &&
            tokens < Infinity &&
            (e.count("max-num-batched-tokens") ?? Infinity) <= tokens &&
            needs(
              "max-num-batched-tokens",
              `drafting ${tokens} tokens`,
              `a \`--max-num-batched-tokens\` above ${tokens}`,
            ),
          draftDcp !== 1 &&
            draftDcp !== e.dcp &&
            !/ngram|suffix/.test(method) && {
              at: AT,
              message: `\`draft_decode_context_parallel_size\` is ${draftDcp}, but must be 1 or the model's ${e.dcp}`,
              hint: "remove it: the draft then gets the model's",
            },
          e.key("eplb-config", copies) !== undefined &&
            feature("eplb-config", `\`${copies}\``, {
              needs: [
                keys.draft_enable_eplb === false && "`draft_enable_eplb`",
                e.isOff("enable-eplb") && "`--enable-eplb`",
              ],
            }),
          keys.prefill_context_kv_only === true &&
            (e.lacks("kv-transfer-config") ||
              e.key("kv-transfer-config", "kv_role") === "kv_consumer") &&
            clash(
              AT,
              "`prefill_context_kv_only`",
              "an engine that sends no KV",
            ),
        ],
      ];
    }),
  },
  "speculation-schedule": {
    summary:
      "The ranges of a depth of speculation that follows the batch do not start at 1, or overlap.",
    since: 26,
    find: when(({ keys }, { dp }) => {
      const given = keys[SCHEDULE];
      // Under data parallel, vLLM drops the schedule unread.
      const fault = given && dp === 1 && scheduleFault(given);
      return (
        fault && {
          at: AT,
          message: `\`${SCHEDULE}\` ${fault}`,
          hint: "write ranges such as `[[1, 16, 3], [17, 128, 1]]`",
        }
      );
    }),
  },
  "speculation-metrics": {
    summary: "Metrics of speculative decoding are asked for without it.",
    since: 29,
    find(e) {
      const at = "per-request-spec-decode-metrics";
      return (
        (e.text(at) ?? "none") !== "none" &&
        !e.speculation &&
        e.lacks(AT) &&
        needs(at, `\`--${at}\``, `\`--${AT}\``)
      );
    },
  },
};
