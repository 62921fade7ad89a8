// What a model's own code lacks, and what hybrid and multimodal models ask of a batch.
import { grouped } from "../../../formats/plain.js";
import { REMOTE_CODE, remoteCodeNeed } from "../../remote-code.js";
import { allowsLongLength } from "../instance.js";
import type { Model } from "../../../models/model.js";
import { Table } from "./releases.js";
import { clash, needs, type Rules } from "./rule.js";
import type { ResolvedSettings } from "../settings.js";
import architecturesText from "./tables/architectures.json?raw";

/** For each class, the interfaces that it lacks. */
const ARCHITECTURES = new Table<string>(architecturesText);
const BATCH = "max-num-batched-tokens";
const CACHING = "enable-prefix-caching";
const ROUNDING = "enable-mamba-cache-stochastic-rounding";

const ONLY_POOLS =
  /^(?:Bert|ModernBert|(?:XLM)?Roberta)(?:Model|For(?:Sequence|Token)Classification)$/;

export function modelLacks(
  e: ResolvedSettings,
  what: "pp" | "lora" | "eagle3",
): boolean {
  const name = e.model?.architecture;
  if (!name || !e.lacks("model-impl")) return false;
  return ARCHITECTURES.at(e.release, name)?.split(" ").includes(what) ?? false;
}

/** The block in which one layer's KV takes as much room as one gated-delta state. */
function grownBlock(
  e: ResolvedSettings,
  model: Model,
  stateBytes: number,
): number {
  const size = (key: string): number => model.size(`linear_${key}`) ?? NaN;
  const keys = size("num_key_heads") * size("key_head_dim");
  const values = size("num_value_heads") * size("value_head_dim");
  const drafted = e.draftedTokens;
  const convolution =
    (2 * keys + values) * (size("conv_kernel_dim") - 1 + drafted) * 2;
  const state =
    (convolution + values * size("key_head_dim") * stateBytes) / e.tp;
  const { kvHeads = NaN, headSize = NaN, kvCacheDtype } = model.config;
  const kv = e.text("kv-cache-dtype") ?? kvCacheDtype ?? "auto";
  const bytes = kv.startsWith("fp8") ? 1 : /^auto$|16$/.test(kv) ? 2 : NaN;
  const token = 2 * Math.max(1, Math.floor(kvHeads / e.tp)) * headSize * bytes;
  const step = Math.max(16, e.count("block-size") ?? 0);
  return step * Math.ceil(state / (step * token));
}

/** The tokens of the largest media item that must fit one batch, and its kind. */
function largestItem(
  e: ResolvedSettings,
  model: Model,
): [string, number] | undefined {
  const limit = (kind: string): unknown => e.key("limit-mm-per-prompt", kind);
  if (!model.isMultimodal || !e.isOff("language-model-only")) return undefined;
  if (!e.lacks("limit-mm-per-prompt") && !e.json("limit-mm-per-prompt"))
    return undefined;
  const isTaken = (kind: string): boolean =>
    limit(kind) === undefined || Number(limit(kind)) > 0;
  if (model.type === "gemma3")
    return isTaken("image") ? ["image", 256] : undefined;
  if (model.type !== "gemma4") return undefined;
  const isWhole =
    model.value("use_bidirectional_attention") === "vision" ||
    e.isOn("disable-chunked-mm-input");
  if (isWhole && isTaken("video")) return ["video", 2496];
  return isWhole && isTaken("image") && e.lacks("mm-processor-kwargs")
    ? ["image", 280]
    : undefined;
}

export const modelRules: Rules = {
  "model-too-new": {
    summary: "The model's architecture came to vLLM after this version.",
    severity: "warning",
    find({ model, release, instance }) {
      const name = instance.version !== undefined && model?.architecture;
      const arrival = name && ARCHITECTURES.arrivalOf(name);
      return (
        arrival &&
        arrival > release && {
          at: "",
          message: `vLLM 0.${release} has no code for the model's \`${name}\`, which 0.${arrival} has`,
          hint: "use a newer image, or allow this warning if yours was built for the model",
        }
      );
    },
  },
  "remote-code": {
    summary: REMOTE_CODE.summary,
    find(e) {
      const need =
        e.model &&
        e.isOff("trust-remote-code") &&
        e.lacks("hf-config-path") &&
        e.text("config-format") !== "mistral" &&
        remoteCodeNeed("vllm", e.model.config.root.auto_map, e.model.type);
      return (
        need && {
          ...need,
          at: "trust-remote-code",
          // Older releases brought configurations that the list no longer has.
          isDoubtful: need.isDoubtful || !e.isWithin(26),
        }
      );
    },
  },
  "model-lacks-feature": {
    summary:
      "vLLM's code for this model has no pipeline parallelism or no LoRA, or cannot generate.",
    find: (e) =>
      [
        e.pp > 1 && modelLacks(e, "pp") && (["pp", `pp ${e.pp}`] as const),
        e.isWithin(23) &&
          e.text("runner") === "generate" &&
          ONLY_POOLS.test(e.model?.architecture ?? "") &&
          (["runner", "`--runner` generate"] as const),
        e.isOn("enable-lora") &&
          modelLacks(e, "lora") &&
          (["enable-lora", "`--enable-lora`"] as const),
      ].map(
        (feature) =>
          feature && {
            at: feature[0],
            message: `vLLM's \`${e.model?.architecture}\` does not work with ${feature[1]}`,
            hint: feature[0] === "pp" ? "use `tp` or `dp`" : "remove the flag",
          },
      ),
  },
  "length-above-window": {
    summary:
      "With the sliding window off, the model is no longer than that window.",
    find(e) {
      const { model } = e;
      const [window, length] = [model?.window, e.count("max-model-len")];
      const isPlain = [
        "rope_scaling",
        "rope_parameters",
        "model_max_length",
      ].every((key) => !model?.value(key));
      return (
        e.isOn("disable-sliding-window") &&
        window &&
        length &&
        length > window &&
        !allowsLongLength(e.instance) && {
          at: "max-model-len",
          message: `\`--disable-sliding-window\` limits the model to its window of ${grouped(window)} tokens, but \`--max-model-len\` is ${grouped(length)}`,
          hint: "remove the flag, or lower the length",
          isDoubtful: !isPlain,
        }
      );
    },
  },
  "media-item-above-batch": {
    summary:
      "A batch cannot hold one image or video of a model that needs it whole.",
    find(e) {
      const tokens = e.count(BATCH);
      const [kind, size = 0] =
        (tokens && e.model && largestItem(e, e.model)) || [];
      return (
        tokens &&
        tokens < size && {
          at: BATCH,
          message: `the model needs a whole ${kind}, ${grouped(size)} tokens, in one batch, but \`--${BATCH}\` is ${grouped(tokens)}`,
          hint: `raise it to ${size}, or set \`language-model-only\``,
        }
      );
    },
  },
  "state-block-above-batch": {
    summary:
      "With prefix caching, a hybrid model's block grows past the batch.",
    since: 17,
    until: 26,
    find(e) {
      const { model } = e;
      if (!model?.isHybrid || !e.isOn(CACHING) || !e.lacks("mamba-cache-dtype"))
        return undefined;
      const stated =
        e.text("mamba-ssm-cache-dtype") ?? model.value("mamba_ssm_dtype");
      // Qwen3.5's published files ask for float32, so one that does not say is probably abridged.
      const isGuessed =
        stated === undefined && model.type.startsWith("qwen3_5");
      const block = grownBlock(
        e,
        model,
        isGuessed || stated === "float32" ? 4 : 2,
      );
      const tokens = Math.max(...e.batches.map((batch) => batch.tokens));
      return (
        tokens > 0 &&
        block > tokens && {
          at: e.lacks(BATCH) ? CACHING : BATCH,
          message: `with prefix caching, this hybrid model's block grows to ${grouped(block)} tokens, past the \`--${BATCH}\` of ${grouped(tokens)}`,
          hint: `raise \`${BATCH}\` to ${block}, or turn prefix caching off`,
          isDoubtful: isGuessed && grownBlock(e, model, 2) <= tokens,
        }
      );
    },
  },
  "state-cache-setting": {
    summary:
      "A setting of a hybrid model's state cache needs, or excludes, another.",
    since: 17,
    find(e) {
      const isAligned =
        e.model?.isHybrid &&
        e.isOn(CACHING) &&
        (e.text("mamba-cache-mode") === "align" ||
          e.model.size("linear_num_value_heads"));
      const caching = "prefix caching on a hybrid model";
      const block = e.count("mamba-block-size");
      // Earlier releases leave prefix caching off for a hybrid.
      const isUncached =
        e.model?.isHybrid && e.release <= 26
          ? e.isOff(CACHING)
          : e.isNegated(CACHING);
      return [
        block &&
          block !== e.maxLength &&
          isUncached &&
          needs("mamba-block-size", "`--mamba-block-size`", `\`--${CACHING}\``),
        isAligned &&
          e.release <= 32 &&
          e.isNegated("enable-chunked-prefill") &&
          clash(
            "enable-chunked-prefill",
            "`--no-enable-chunked-prefill`",
            caching,
          ),
        isAligned &&
          e.isOn("disable-chunked-mm-input") &&
          clash(
            "disable-chunked-mm-input",
            "`--disable-chunked-mm-input`",
            caching,
          ),
        e.model?.isHybrid &&
          e.release <= 26 &&
          e.isOn("disable-hybrid-kv-cache-manager") &&
          clash(
            "disable-hybrid-kv-cache-manager",
            "`--disable-hybrid-kv-cache-manager`",
            "a model that has both state and attention layers",
          ),
      ];
    },
  },
  "stochastic-rounding": {
    summary:
      "Stochastic rounding needs a float16 state, and with Triton a data-centre Blackwell GPU.",
    since: 20,
    find(e) {
      if (!e.isOn(ROUNDING)) return undefined;
      const [dtype, what] = ["mamba-ssm-cache-dtype", `\`--${ROUNDING}\``];
      const { capability = 100 } = e;
      return [
        e.text(dtype) !== "float16" && {
          ...needs(ROUNDING, what, `\`--${dtype} float16\``),
          // The model's own configuration can choose the dtype.
          isDoubtful: (e.text(dtype) ?? "auto") === "auto",
        },
        Math.floor(capability / 10) !== 10 &&
          (e.lacks("mamba-backend") ||
            /^triton$/i.test(e.text("mamba-backend") ?? "")) &&
          needs(
            ROUNDING,
            what,
            `\`--mamba-backend flashinfer\` on the ${e.gpu?.name}`,
          ),
      ];
    },
  },
};
