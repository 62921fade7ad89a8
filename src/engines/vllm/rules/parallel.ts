// Pipeline parallelism, dual-batch overlap, and sizes that the GPUs cannot share.
import { listed } from "../../../formats/plain.js";
import { betterTp, clash, feature, needs, type Rules } from "./rule.js";
import type { ResolvedSettings } from "../settings.js";
import { flagIfOn, pipeline } from "./words.js";

const OVERLAPPING = ["deepep_low_latency", "deepep_high_throughput", "nixl_ep"];

/** Sizes that tensor parallelism splits evenly. Attention heads are `model-mismatch`. */
const SPLIT_SIZES = [
  "linear_num_key_heads",
  "linear_num_value_heads",
  "mamba_num_heads",
  "mamba_n_heads",
];
const MAMBA_GROUPS = ["n_groups", "mamba_n_groups"];

function isPureTp({ tp, dp, expertParallel }: ResolvedSettings): boolean {
  return tp > 1 && dp === 1 && !expertParallel;
}

/** With no all-to-all to overlap, later releases overlap the all-reduce. */
function overlapsAllReduce(e: ResolvedSettings): boolean {
  const given = e.text("dbo-schedule");
  return given ? given === "all-reduce-overlap" : e.isWithin(35) && isPureTp(e);
}

export const parallelRules: Rules = {
  "overlap-back-end": {
    summary: "Dual-batch overlap needs a DeepEP or NIXL all-to-all back end.",
    since: 14,
    find(e) {
      const { overlap, release } = e;
      if (!overlap || overlapsAllReduce(e)) return undefined;
      const given = e.text("all2all-backend");
      const takes = [...OVERLAPPING, ...(release >= 35 ? ["mooncake_ep"] : [])];
      if (given ? takes.includes(given) : !e.lacks("all2all-backend"))
        return undefined;
      if (release === 14 && !e.lacksVariable("VLLM_ALL2ALL_BACKEND"))
        return undefined;
      return {
        at: overlap,
        message: `\`--${overlap}\` does not work with ${given ? `the \`--all2all-backend\` ${given}` : "the default `--all2all-backend`"}`,
        hint: `set \`all2all-backend\` to ${listed(OVERLAPPING, "or")}, or remove \`${overlap}\``,
        // Later releases take more back ends on AMD.
        isDoubtful: release >= 32 && e.gpu?.vendor === "amd",
      };
    },
  },
  "overlap-conflict": {
    summary:
      "Dual-batch overlap does not work with another setting, or with the model.",
    since: 26,
    find(e) {
      const { overlap, model } = e;
      const schedule = e.text("dbo-schedule");
      return [
        e.isWithin(35) &&
          schedule === "all-reduce-overlap" &&
          !isPureTp(e) &&
          needs(
            "dbo-schedule",
            `\`--dbo-schedule\` ${schedule}`,
            "a tp above 1, with dp 1 and no expert parallel",
          ),
        overlap &&
          e.gpu?.vendor === "amd" &&
          e.text("all2all-backend") === "deepep_high_throughput" &&
          e.isOn("enable-dbo") &&
          e.isOn("async-scheduling") &&
          clash(
            "async-scheduling",
            "`--async-scheduling`",
            "overlap over deepep_high_throughput on an AMD GPU",
          ),
        overlap &&
          e.isWithin(26, 32) &&
          e.dp > 1 &&
          model?.isHybrid &&
          e.speculation && {
            ...clash(
              overlap,
              `\`--${overlap}\``,
              "speculative decoding on a hybrid model",
            ),
            // It fails at the first batch that is split, and not for every kind of state layer.
            isDoubtful: true,
          },
        overlap &&
          e.isWithin(35) &&
          feature(overlap, `\`--${overlap}\``, {
            excludes: [
              pipeline(e),
              flagIfOn(e, "enable-lora"),
              flagIfOn(e, "mm-encoder-only"),
              e.graphMode === "PIECEWISE" && "the `cudagraph_mode` PIECEWISE",
              model?.isHybrid && "a hybrid model",
              model?.isMultimodal &&
                !overlapsAllReduce(e) &&
                e.isOff("language-model-only") &&
                "a multimodal model",
              model?.hasEngram && "a model with Engram layers",
            ],
          }),
      ];
    },
  },
  "removed-all2all-back-end": {
    summary:
      "vLLM puts its default in place of an all-to-all back end that it has dropped.",
    severity: "warning",
    since: 20,
    find(e) {
      const given = e.text("all2all-backend");
      return (
        (given === "pplx" || given === "naive") && {
          at: "all2all-backend",
          message: `the \`--all2all-backend\` ${given} is gone, so allgather_reducescatter runs in its place`,
          hint: "name the back end to measure, such as `deepep_low_latency`",
        }
      );
    },
  },
  "idle-all2all-back-end": {
    summary:
      "An all-to-all back end is named, but expert parallel is off or dp is 1.",
    severity: "warning",
    find(e) {
      const given = e.text("all2all-backend") ?? "";
      const [cause, fix] = e.expertParallel
        ? ["dp is 1", "use `dp` in place of `tp`"]
        : ["expert parallel is off", "turn `enable-expert-parallel` on"];
      return (
        /^(?:deepep|nixl|mori)/.test(given) &&
        (!e.expertParallel || e.instance.dp === 1) && {
          at: "all2all-backend",
          message: `the \`--all2all-backend\` ${given} is never used, as ${cause}${e.overlap && e.release < 32 && e.dp === 1 ? `, so \`--${e.overlap}\` overlaps nothing` : ""}`,
          hint: `${fix}, or remove the flag`,
        }
      );
    },
  },
  "all2all-card": {
    summary:
      "The all-to-all back end needs other GPUs, or NVLink between the nodes.",
    severity: "warning",
    find(e) {
      const { gpu, capability = 90 } = e;
      const given = e.expertParallel && e.dp > 1 && e.text("all2all-backend");
      if (!given || !gpu) return undefined;
      const spans = e.isOn("nnodes") || e.isOn("data-parallel-hybrid-lb");
      const need =
        (given.startsWith("deepep") &&
          capability < 90 &&
          "compute capability 9.0") ||
        (given.startsWith("mori") && gpu.vendor !== "amd" && "an AMD GPU") ||
        (given.startsWith("flashinfer") &&
          gpu.vendor === "amd" &&
          "an NVIDIA GPU") ||
        (given.startsWith("flashinfer") &&
          spans &&
          /^[abhl]\d/.test(gpu.name) &&
          "NVLink between the nodes");
      return (
        need && {
          at: "all2all-backend",
          message: `the \`--all2all-backend\` ${given} needs ${need}, and the GPU is the ${gpu.name}`,
          hint: "use another back end, or remove the flag",
        }
      );
    },
  },
  "layer-partition": {
    summary:
      "`VLLM_PP_LAYER_PARTITION` does not match the pipeline or the model.",
    find(e) {
      const at = "VLLM_PP_LAYER_PARTITION";
      const parts = e.variable(at)?.split(",").map(Number);
      if (!parts || (e.pp === 1 && e.release > 26)) return undefined;
      const sum = parts.reduce((all, part) => all + part, 0);
      const layers = e.model?.size("num_hidden_layers") ?? sum;
      const fault =
        (Number.isNaN(sum) && "is no list of numbers") ||
        (parts.length !== e.pp &&
          `has ${parts.length} stages, but pp is ${e.pp}`) ||
        (sum !== layers &&
          `adds up to ${sum} layers, but the model has ${layers}`);
      return (
        fault && {
          at,
          message: `\`${at}\` ${fault}`,
          hint: "give each stage its number of layers, or remove the variable",
        }
      );
    },
  },
  "unsplit-size": {
    summary:
      "tp does not divide a width of the model, or the heads of its state layers.",
    find({ model, tp }) {
      if (!model || tp === 1) return undefined;
      const isDense = !model.config.isMixtureOfExperts;
      const key = [
        ...SPLIT_SIZES,
        // A single group of Mamba heads is copied.
        ...MAMBA_GROUPS.filter(
          (name) => model.isHybrid && model.size(name) !== 1,
        ),
        ...(isDense ? ["intermediate_size"] : []),
      ].find((name) => (model.size(name) ?? 0) % tp !== 0);
      const size = key && model.size(key);
      return (
        size && {
          at: "tp",
          message: `the model's \`${key}\` of ${size} cannot be split over tp ${tp}`,
          hint: betterTp(tp, (smaller) => size % smaller === 0),
        }
      );
    },
  },
  "executor-conflict": {
    summary:
      "The executor cannot run this many GPUs, or lacks a feature that is asked for.",
    find(e) {
      const at = "distributed-executor-backend";
      const executor = e.text(at);
      return [
        executor === "uni" &&
          e.tp * e.pp > 1 && {
            at,
            message: `the executor \`uni\` runs one GPU, but tp × pp is ${e.tp * e.pp}`,
            hint: "remove the flag",
          },
        executor === "external_launcher" &&
          e.isWithin(35) &&
          feature(at, "the executor `external_launcher`", {
            excludes: [pipeline(e)],
          }),
        e.isWithin(29) &&
          e.isOn("enable-fault-tolerance") &&
          feature("enable-fault-tolerance", "`--enable-fault-tolerance`", {
            excludes: [
              e.isOff("data-parallel-external-lb") &&
                e.lacks("data-parallel-rank") &&
                "an engine that balances its own replicas",
              (e.count("api-server-count") ?? 1) > 1 && "several API servers",
            ],
          }),
        executor === "ray" &&
          e.release <= 20 &&
          e.isOn("async-scheduling") &&
          e.lacksVariable("VLLM_USE_RAY_V2_EXECUTOR_BACKEND") &&
          clash(at, "Ray", "`--async-scheduling`"),
        e.isOn("ray-workers-use-nsight") &&
          (executor
            ? executor === "mp"
            : e.lacks(at) && e.lacks("data-parallel-backend")) &&
          needs(
            "ray-workers-use-nsight",
            "`--ray-workers-use-nsight`",
            `\`--${at} ray\``,
          ),
      ];
    },
  },
};
