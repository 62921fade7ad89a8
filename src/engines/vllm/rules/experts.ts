// Mixtures of experts: their kernels, and the balancing of their load.
import { listed } from "../../../formats/plain.js";
import type { Model } from "../../../models/model.js";
import { Table } from "./releases.js";
import { clash, feature, needs, type Rules } from "./rule.js";
import {
  numberIn,
  textIn,
  type Choice,
  type ResolvedSettings,
} from "../settings.js";
import backEndsText from "./tables/expert-back-ends.json?raw";
import { flagIfOn, dtypeUnlessBfloat16 } from "./words.js";

const BACK_ENDS = new Table<string[]>(backEndsText);
const MEGA = "deep_gemm_mega_moe";
const ROUTED = "enable-return-routed-experts";
const ELASTIC = "enable-elastic-ep";

/** The generations of NVIDIA GPU that a kernel is built for, by the major number of their compute capability. */
const GENERATIONS = new Map([
  [MEGA, [10]],
  ["flashinfer_trtllm", [10]],
  ["flashinfer_cutedsl", [10]],
  ["flashinfer_b12x", [12]],
  ["flashinfer_cutlass", [9, 10, 11, 12]],
  ["deep_gemm", [9, 10, 12]],
  ["aiter", []],
]);

/** Families whose every model is dense. */
const DENSE_NAME =
  /llama-?[23]\b|qwen2\.5|qwen3-[\d.]+b(?!-a)|gemma-?[23]\b|mistral-(?:7b|nemo)|phi-4\b|r1-distill/i;

export function kernelOf(e: ResolvedSettings): Choice | undefined {
  const choice = e.choice("moe-backend", "kernel-config", "moe_backend");
  return choice && { ...choice, name: choice.name.toLowerCase() };
}

function isGptOssMxfp4({ type, method }: Model): boolean {
  return type === "gpt_oss" && method === "mxfp4";
}

export function formatOf(model: Model): string | undefined {
  if (model.value("expert_dtype") || model.isDeepSeekV4) return undefined;
  if (model.quantization.quant_algo === "NVFP4") return "nvfp4";
  if (model.method === "fp8") return "fp8";
  if (isGptOssMxfp4(model)) return "mxfp4";
  return model.value("quantization_config") ? undefined : "unquantized";
}

export const expertRules: Rules = {
  "dense-by-name": {
    summary:
      "Expert parallel is on, and the model's name is that of a dense one.",
    severity: "warning",
    find({ expertParallel, instance: { config, modelName = "" } }) {
      return (
        expertParallel &&
        !config &&
        DENSE_NAME.test(modelName) &&
        !/moe|\dx\d/i.test(modelName) && {
          at: "expertParallel",
          message: `\`${modelName}\` looks like a dense model, which vLLM refuses with expert parallel on`,
          hint: "set `enable-expert-parallel: false`, or give the model's `config.json`",
        }
      );
    },
  },
  "expert-kernel-card": {
    summary: "The kernel for the experts is not built for this GPU.",
    since: 17,
    find(e) {
      const kernel = kernelOf(e);
      const { gpu, capability, model } = e;
      const takes = kernel && GENERATIONS.get(kernel.name);
      if (!takes || !gpu || model?.config.isMixtureOfExperts === false)
        return undefined;
      const fits =
        gpu.vendor === "amd"
          ? takes.length === 0
          : !capability || takes.includes(Math.floor(capability / 10));
      const needed =
        takes.length === 0
          ? "an AMD GPU"
          : `compute capability ${listed(
              takes.map((major) => `${major}.x`),
              "or",
            )}`;
      return (
        !fits && {
          at: kernel.at,
          message: `the \`moe-backend\` ${kernel.name} needs ${needed}, which the ${gpu.name} is not`,
          hint: "remove the setting: vLLM then picks a kernel for the GPU",
          isDoubtful:
            e.release > 26 && kernel.name !== MEGA && (capability ?? 0) >= 90,
        }
      );
    },
  },
  "expert-kernel-format": {
    summary:
      "The kernel for the experts does not take the checkpoint's number format.",
    since: 17,
    find(e) {
      const [kernel, model] = [kernelOf(e), e.model];
      if (!kernel || !model?.config.isMixtureOfExperts) return undefined;
      if (/mega|moe_ep|humming/.test(kernel.name) || !e.lacks("quantization"))
        return undefined;
      const format = formatOf(model);
      const takes = format && BACK_ENDS.at(e.release, format);
      return (
        takes &&
        !takes.includes(kernel.name) && {
          at: kernel.at,
          message: `the \`moe-backend\` ${kernel.name} does not take the model's ${format} experts`,
          hint: `remove the setting, or use ${listed(takes, "or")}`,
          // A checkpoint may describe its format in a file beside config.json.
          isDoubtful: format === "unquantized",
        }
      );
    },
  },
  "mega-moe": {
    summary: "The mega-MoE kernel needs expert parallel and FP4 experts.",
    since: 20,
    find(e) {
      const kernel = kernelOf(e);
      if (kernel?.name !== MEGA) return undefined;
      const what = `the \`moe-backend\` ${MEGA}`;
      const format = e.model?.isDeepSeekV4 && e.model.value("expert_dtype");
      return [
        !e.expertParallel && {
          at: kernel.at,
          message: `${what} needs expert parallel, which is off`,
          hint: "turn `enable-expert-parallel` on, or use another back end",
        },
        typeof format === "string" &&
          format !== "fp4" &&
          clash(kernel.at, what, `the model's ${format} experts`),
        e.release >= 35 &&
          e.isOn("enable-lora") &&
          clash(kernel.at, what, "`--enable-lora`"),
      ];
    },
  },
  "all2all-conflict": {
    summary:
      "The all-to-all back end does not work with the experts' kernel, their format or their balancing.",
    since: 23,
    find(e) {
      const at = "all2all-backend";
      const [given, kernel, model] = [e.text(at), kernelOf(e), e.model];
      return [
        given === "flashinfer_nvlink_one_sided" &&
          e.expertParallel &&
          e.dp > 1 &&
          model &&
          formatOf(model) === "fp8" &&
          (e.release <= 26 || !model.quantization.weight_block_size) &&
          clash(at, `the \`--${at}\` ${given}`, "the model's FP8 experts"),
        e.isWithin(29) &&
          kernel?.name.startsWith("flashinfer_moe_ep_") &&
          feature(kernel.at, `the \`moe-backend\` ${kernel.name}`, {
            excludes: [
              e.isWithin(32) &&
                given &&
                !/^(?:auto|allgather_reducescatter|passthrough)$/.test(given) &&
                `the \`--${at}\` ${given}`,
              kernel.name.endsWith("deep_gemm") &&
                model &&
                !model.type.startsWith("deepseek_v4") &&
                "a model other than DeepSeek-V4",
              e.isWithin(35) && flagIfOn(e, "enable-lora"),
            ],
          }),
        given === "moonep" &&
          e.isWithin(32) &&
          feature(at, `the \`--${at}\` moonep`, {
            excludes: [
              (model?.method ?? e.text("quantization")) && "quantised weights",
              dtypeUnlessBfloat16(e),
              flagIfOn(e, "enable-eplb"),
              e.text("expert-placement-strategy") === "round_robin" &&
                "the placement round_robin",
            ],
          }),
      ];
    },
  },
  "uneven-experts": {
    summary:
      "With EPLB, the experts and their copies do not divide over the GPUs.",
    find(e) {
      const experts = e.model?.experts;
      if (!experts || !e.expertParallel || !e.isOn("enable-eplb"))
        return undefined;
      const given = numberIn(e.key("eplb-config", "num_redundant_experts"));
      // Later releases work out the copies where none are given.
      if (given === undefined && e.release > 26) return undefined;
      const [copies, ranks] = [given ?? 0, e.tp * e.dp];
      const over = (experts + copies) % ranks;
      return (
        over !== 0 && {
          at: given === undefined ? "enable-eplb" : "eplb-config",
          message: `${experts} experts + ${copies} redundant ones do not divide over ${ranks} GPUs (tp × dp), as EPLB needs`,
          hint: `set \`num_redundant_experts\` in \`eplb-config\` to ${copies + ranks - over}`,
        }
      );
    },
  },
  "uneven-exchange": {
    summary: "DeepEP needs the same number of experts on each GPU.",
    severity: "warning",
    find(e) {
      const [given, ranks] = [e.text("all2all-backend"), e.tp * e.dp];
      const experts = given?.startsWith("deepep") && e.model?.experts;
      return (
        experts &&
        e.expertParallel &&
        e.dp > 1 &&
        e.isOff("enable-eplb") &&
        experts % ranks !== 0 && {
          at: "all2all-backend",
          message: `${experts} experts do not divide over ${ranks} GPUs (tp × dp), as the \`--all2all-backend\` ${given} needs`,
          hint: `use a number of GPUs that divides ${experts}, or \`enable-eplb\` with ${ranks - (experts % ranks)} \`num_redundant_experts\``,
        }
      );
    },
  },
  "eplb-format": {
    summary: "EPLB cannot move experts that are stored in this format.",
    since: 26,
    find: (e) =>
      e.isOn("enable-eplb") &&
      e.model?.config.isMixtureOfExperts &&
      e.lacks("quantization") &&
      (isGptOssMxfp4(e.model) ||
        /^(?:awq|gptq)$/.test(e.model.method ?? "")) && {
        ...clash(
          "enable-eplb",
          "`--enable-eplb`",
          `the model's ${e.model.method} experts`,
        ),
        hint: "remove the flag, or use an FP8 checkpoint",
      },
  },
  "async-eplb": {
    summary: "Asynchronous EPLB cannot move experts over NCCL.",
    since: 26,
    find(e) {
      const name = textIn(e.key("eplb-config", "communicator"));
      return (
        /^(?:torch_|py)nccl$/.test(name) &&
        (e.release === 26 || e.isOn("enable-eplb")) &&
        e.key("eplb-config", "use_async") !== false && {
          at: "eplb-config",
          message: `EPLB's \`communicator\` ${name} does not work while \`use_async\` is on, as it is by default`,
          hint: "set `use_async: false`, or use `torch_gloo` or `nixl`",
        }
      );
    },
  },
  "elastic-experts": {
    summary:
      "Elastic expert parallel needs EPLB, one pipeline stage and one balancer.",
    since: 17,
    find: (e) =>
      e.isOn(ELASTIC) && [
        e.isOff("enable-eplb") &&
          needs(ELASTIC, `\`--${ELASTIC}\``, "`--enable-eplb`"),
        e.isWithin(26) &&
          e.key("eplb-config", "communicator") === "torch_gloo" && {
            ...clash(
              ELASTIC,
              `\`--${ELASTIC}\``,
              "EPLB's `communicator` torch_gloo",
            ),
            isDoubtful: e.release > 26,
          },
        (e.count("nnodes") ?? 1) > e.dp &&
          clash(ELASTIC, `\`--${ELASTIC}\``, "a replica that spans nodes"),
        e.pp > 1 && clash(ELASTIC, `\`--${ELASTIC}\``, `pp ${e.pp}`),
        e.isOn("data-parallel-hybrid-lb") && {
          at: ELASTIC,
          message: `\`--${ELASTIC}\` needs one API server, but each of this engine's nodes has its own`,
          hint: "remove the flag, or keep the engine on one node",
        },
      ],
  },
  "routed-experts": {
    summary:
      "Routed experts cannot be returned by a dense model, a pipeline or a split job.",
    since: 23,
    find(e) {
      if (!e.isOn(ROUTED)) return undefined;
      const what = `\`--${ROUTED}\``;
      const other =
        (e.model?.config.isMixtureOfExperts === false &&
          "a dense model, which has no experts") ||
        (e.pp > 1 && `pp ${e.pp}`) ||
        (e.release <= 29 && e.connectors.length > 0 && "a KV connector") ||
        (e.dcp > 1 && "context parallelism") ||
        (e.release >= 32 &&
          e.isNegated("enable-prefix-caching") &&
          "`--no-enable-prefix-caching`");
      return (
        other && { ...clash(ROUTED, what, other), hint: "remove the flag" }
      );
    },
  },
};
