// An attention back end against the GPU, the model and the cache.
import { listed } from "../../../formats/plain.js";
import { Table } from "./releases.js";
import { clash, type Rules } from "./rule.js";
import { numberIn, type Choice, type ResolvedSettings } from "../settings.js";
import limitsText from "./tables/attention-back-ends.json?raw";

/** Its lists hold compute capabilities, out of `CAPABILITIES`. */
interface Limits {
  readonly mla: boolean;
  readonly sparse: boolean;
  readonly capabilities: readonly number[];
  readonly float32: boolean;
  readonly blockStep: number;
  readonly refusedHeadSizes: readonly number[];
  readonly sinks: readonly number[];
  readonly kv: Readonly<Record<string, readonly number[]>>;
}

const LIMITS = new Table<Limits>(limitsText);
const CAPABILITIES = [75, 80, 86, 89, 90, 100, 103, 120];
const KV = "kv-cache-dtype";
const PICK = "remove the setting: vLLM then picks a back end that suits";

/** Models whose latent attention goes through vLLM's common choice of a back end. */
const PLAIN_MLA =
  /^(?:deepseek_v(?:2|3|32)|kimi_k2|glm_moe_dsa|glm4_moe_lite)$/;

export function backEndOf(e: ResolvedSettings): Choice | undefined {
  const choice = e.choice("attention-backend", "attention-config", "backend");
  return choice && { ...choice, name: choice.name.toUpperCase() };
}

export function usesMla(e: ResolvedSettings): boolean | undefined {
  const { model } = e;
  if (!model || model.isDeepSeekV4 || !e.lacksVariable("VLLM_MLA_DISABLE"))
    return undefined;
  if (!model.config.latent) return false;
  return PLAIN_MLA.test(model.textType) || undefined;
}

/** A checkpoint can make `auto` mean FP8. */
function isUnquantizedCache(e: ResolvedSettings): boolean {
  const given = e.lacks(KV) ? "auto" : (e.text(KV) ?? "");
  if (given !== "auto") return given.endsWith("float16");
  return e.model !== undefined && e.model.method === "fp8";
}

/** Why a back end does not take this engine. Reads on from its name. */
function objection(
  e: ResolvedSettings,
  name: string,
  limits: Limits,
): string | undefined {
  const { model, gpu, capability = 0 } = e;
  const known = CAPABILITIES.includes(capability) ? capability : undefined;
  const lacks = (capabilities: readonly number[]): boolean =>
    known
      ? !capabilities.includes(known)
      : capabilities.length === 0 && gpu?.vendor !== "amd";
  const where = known
    ? ` on the ${gpu?.name} (compute capability ${(known / 10).toFixed(1)})`
    : "";
  const mla = usesMla(e);
  const [kv = "", block = 0] = [e.text(KV), e.count("block-size")];
  const kvCapabilities = Object.hasOwn(limits.kv, kv)
    ? limits.kv[kv]
    : undefined;
  const head = model?.config.headSize ?? 0;
  const isSparse = model?.value("index_topk") !== undefined;

  if (lacks(limits.capabilities)) return `does not run${where}`;
  if (mla !== undefined && mla !== limits.mla) {
    return `is ${limits.mla ? "only" : "not"} for latent attention (MLA), which the model ${mla ? "has" : "lacks"}`;
  }
  if (mla && isSparse !== limits.sparse) {
    return `is ${limits.sparse ? "only" : "not"} for sparse attention, which the model ${isSparse ? "has" : "lacks"}`;
  }
  if (model?.type === "gpt_oss" && lacks(limits.sinks)) {
    return `has no attention sinks${where}, and the model needs them`;
  }
  if (kvCapabilities && lacks(kvCapabilities))
    return `takes no \`--${KV}\` ${kv}${where}`;
  if (name === "TOKENSPEED_MLA" && isUnquantizedCache(e))
    return `needs an fp8 \`--${KV}\``;
  if (mla === false && limits.refusedHeadSizes.includes(head)) {
    return `does not take the model's head size of ${head}`;
  }
  if (!limits.float32 && /^float(?:32)?$/.test(e.text("dtype") ?? "")) {
    return "takes no `--dtype` float32";
  }
  // Earlier releases fix the block size themselves.
  return e.release >= 20 && block % limits.blockStep !== 0
    ? `needs a \`--block-size\` that is a multiple of ${limits.blockStep}, not ${block}`
    : undefined;
}

function suitable(e: ResolvedSettings): string[] {
  return LIMITS.names(e.release).filter((name) => {
    const limits = LIMITS.at(e.release, name);
    return limits && !objection(e, name, limits);
  });
}

export const attentionRules: Rules = {
  "attention-back-end": {
    summary:
      "The attention back end does not take the GPU, the model, the KV format or the block size.",
    since: 14,
    find(e) {
      const chosen = backEndOf(e);
      // DeepSeek-V4 picks among kernels of its own.
      const limits =
        chosen && !e.model?.isDeepSeekV4 && LIMITS.at(e.release, chosen.name);
      const reason = limits && objection(e, chosen.name, limits);
      if (!reason) return undefined;
      const others = e.gpu && usesMla(e) !== undefined ? suitable(e) : [];
      return {
        at: chosen.at,
        message: `the attention back end ${chosen.name} ${reason}`,
        hint:
          others.length > 0 ? `${PICK}, such as ${listed(others, "or")}` : PICK,
        // A sparse model may pick its kernels, and rename its KV format, by itself.
        isDoubtful: limits.sparse && (!e.model || e.release < 20),
      };
    },
  },
  "attention-vendor": {
    summary: "The attention back end is for another maker's GPUs.",
    find(e) {
      const chosen = backEndOf(e);
      const foreign =
        e.gpu?.vendor === "amd"
          ? /^(?:FLASHINFER|FLASHMLA|CUTLASS|XPU)/
          : /^(?:ROCM_AITER|XPU|CPU)/;
      return (
        e.gpu &&
        chosen &&
        foreign.test(chosen.name) && {
          at: chosen.at,
          message: `the attention back end ${chosen.name} does not run on the ${e.gpu.name}`,
          hint: PICK,
        }
      );
    },
  },
  "no-attention-back-end": {
    summary:
      "No attention back end takes this model on this GPU with these settings.",
    since: 20,
    find(e) {
      if (!e.capability || backEndOf(e)) return undefined;
      const mla = usesMla(e);
      if (mla === false && e.text(KV) === "fp8_ds_mla") {
        return {
          ...clash(
            KV,
            `\`--${KV}\` fp8_ds_mla`,
            "a model without latent attention (MLA)",
          ),
          hint: "use `fp8`",
        };
      }
      if (!mla || suitable(e).length > 0) return undefined;
      const given = [KV, "block-size", "dtype"].filter((flag) => e.text(flag));
      const settings = given.map((flag) => `\`--${flag}\` ${e.text(flag)}`);
      return {
        at: given[0] ?? "",
        message: `no attention back end takes this model's latent attention on the ${e.gpu?.name}${given.length > 0 ? ` with ${listed(settings)}` : ""}`,
        hint: "leave the KV format, block size and dtype to vLLM, or use a newer GPU",
        isDoubtful: e.release > 26,
      };
    },
  },
  "fp8-cache-card": {
    summary:
      "Triton attention has no FP8 KV cache below compute capability 8.9.",
    find(e) {
      const { capability = Infinity } = e;
      if (capability >= 89 || !e.text(KV)?.startsWith("fp8")) return undefined;
      const chosen = backEndOf(e)?.name;
      // Of the back ends for sinks or latent attention, only Triton's run on such a GPU.
      const used =
        chosen ??
        (e.model?.type === "gpt_oss"
          ? "TRITON_ATTN"
          : usesMla(e) && !e.model?.size("index_topk") && "TRITON_MLA");
      return (
        (used === "TRITON_ATTN" ||
          (used === "TRITON_MLA" && e.release >= 26)) && {
          at: KV,
          message: `${used} has no \`--${KV}\` ${e.text(KV)} on the ${e.gpu?.name}: it needs compute capability 8.9`,
          hint: `remove \`${KV}\`${chosen === "TRITON_ATTN" ? ", or use FLASHINFER" : ""}`,
          isDoubtful: e.release < 26,
        }
      );
    },
  },
  "flash-attention-version": {
    summary:
      "vLLM puts another version in place of FlashAttention 3 on Blackwell.",
    severity: "warning",
    since: 14,
    find: (e) =>
      (e.capability ?? 0) >= 100 &&
      numberIn(e.key("attention-config", "flash_attn_version")) === 3 && {
        at: "attention-config",
        message: `\`flash_attn_version\` 3 does not run on the ${e.gpu?.name}, so another version runs in its place`,
        hint: "remove it",
      },
  },
  "sliding-window-back-end": {
    summary: "FlashInfer refuses sliding windows on Hopper.",
    since: 26,
    until: 29,
    find(e) {
      const chosen = backEndOf(e);
      return (
        chosen?.name === "FLASHINFER" &&
        e.capability === 90 &&
        e.model?.hasSlidingLayers &&
        e.isOff("disable-sliding-window") && {
          at: chosen.at,
          message: `FLASHINFER does not take the model's sliding-window layers on the ${e.gpu?.name}`,
          hint: PICK,
        }
      );
    },
  },
  "context-parallel-back-end": {
    summary:
      "The attention back end cannot share a request between context-parallel ranks.",
    since: 14,
    until: 26,
    find(e) {
      const chosen = e.dcp > 1 && backEndOf(e);
      return (
        chosen &&
        /^(?:TRITON_ATTN|FLEX_ATTENTION)$/.test(chosen.name) && {
          ...clash(chosen.at, chosen.name, `decode context parallel ${e.dcp}`),
          hint: "use FLASH_ATTN or FLASHINFER",
        }
      );
    },
  },
  "nvfp4-cache": {
    summary:
      "An NVFP4 KV cache needs plain attention, and at first a data-centre Blackwell GPU.",
    since: 23,
    find(e) {
      if (e.text(KV) !== "nvfp4") return undefined;
      const { capability, release } = e;
      const other =
        (usesMla(e) && "the model's latent attention (MLA)") ||
        (release <= 29 &&
          capability &&
          Math.floor(capability / 10) !== 10 &&
          `the ${e.gpu?.name}`);
      return (
        other && { ...clash(KV, `\`--${KV}\` nvfp4`, other), hint: "use `fp8`" }
      );
    },
  },
  "deepseek-v4-cache": {
    summary: "DeepSeek-V4's cache layout needs an FP8 KV cache.",
    since: 20,
    find(e) {
      if (!e.model?.isDeepSeekV4 || e.model.config.kvCacheDtype)
        return undefined;
      const given = e.lacks(KV) ? "auto" : e.text(KV);
      if (
        !given ||
        /^fp8|_ds_mla$/.test(given) ||
        (given === "auto" && e.release > 29)
      )
        return undefined;
      return (
        !backEndOf(e)?.name.startsWith("FLASHINFER") && {
          at: KV,
          message: `DeepSeek-V4 needs an fp8 \`--${KV}\`, but it is ${given}`,
          hint: `set \`${KV}: fp8\``,
        }
      );
    },
  },
};
