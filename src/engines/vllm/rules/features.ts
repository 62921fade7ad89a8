// Small features that need, or exclude, one other setting.
import { isInObjectStorage } from "./loading.js";
import { clash, feature, needs, type Rules } from "./rule.js";
import { flagIfOn, pipeline } from "./words.js";

/** Each flag, the one that it needs, and the first and last release that say so. */
const NEEDS = [
  ["collect-detailed-traces", "otlp-traces-endpoint", 14, Infinity],
  ["numa-bind-nodes", "numa-bind", 20, 32],
  ["numa-bind-cpus", "numa-bind", 20, 32],
  ["mm-encoder-fp8-scale-path", "mm-encoder-attn-dtype", 26, Infinity],
  ["mm-encoder-fp8-scale-save-path", "mm-encoder-attn-dtype", 26, Infinity],
  ["checkpoint-prepare-on-startup", "enable-sleep-mode", 35, Infinity],
] as const;

/** Flags that exclude each other, and the first release that says so. */
const EXCLUDES = [
  ["grpc-port", "grpc", 32],
  ["enable-per-request-metrics", "disable-log-stats", 26],
  ["mm-encoder-fp8-scale-save-path", "mm-encoder-fp8-scale-path", 26],
] as const;

/** Each JSON flag, a key that is given, the key that it needs, and the first release that says so. */
const KEY_NEEDS = [
  ["ec-transfer-config", "ec_connector", "ec_role", 14],
  ["ec-manager-config", "manager_config", "encoder_cache_manager_cls", 29],
] as const;

/** The same for keys that exclude each other. */
const KEY_EXCLUDES = [
  ["pooler-config", "pooling_type", "seq_pooling_type", 14],
  ["pooler-config", "pooling_type", "tok_pooling_type", 14],
  ["quantization-config", "targets", "linear", 32],
  ["quantization-config", "targets", "moe", 32],
  ["speculative-config", "subfolder", "model", 35],
  ["watermark-config", "key_file", "key", 35],
] as const;

/** Flags that do nothing without another. */
const IDLE_WITHOUT = [
  ["lora-modules", "enable-lora"],
  ["kv-offloading-backend", "kv-offloading-size"],
] as const;

export const featureRules: Rules = {
  "feature-needs-flag": {
    summary: "A flag, or a key of one, needs another that is not set.",
    find: (e) => [
      e.isWithin(32) &&
        e.isOn("grpc-port") &&
        e.lacksVariable("VLLM_USE_RUST_FRONTEND") &&
        needs("grpc-port", "`--grpc-port`", "`VLLM_USE_RUST_FRONTEND=1`"),
      e.isWithin(35) &&
        e.isOn("mm-tensor-refs-config") &&
        e.isOff("enable-scale-out") &&
        e.isOff("tokens-only") &&
        needs(
          "mm-tensor-refs-config",
          "`--mm-tensor-refs-config`",
          "`--enable-scale-out`",
        ),
      KEY_NEEDS.map(
        ([flag, key, other, since]) =>
          e.isWithin(since) &&
          e.key(flag, key) &&
          !e.key(flag, other) &&
          needs(flag, `\`${key}\``, `\`${other}\``),
      ),
      NEEDS.map(
        ([flag, other, since, until]) =>
          e.isWithin(since, until) &&
          e.isOn(flag) &&
          e.isOff(other) &&
          needs(flag, `\`--${flag}\``, `\`--${other}\``),
      ),
    ],
  },
  "idle-flag": {
    summary: "A flag does not take effect without another.",
    severity: "warning",
    find: (e) =>
      IDLE_WITHOUT.map(
        ([flag, other]) =>
          e.isOn(flag) &&
          e.isOff(other) &&
          needs(flag, `\`--${flag}\``, `\`--${other}\``),
      ),
  },
  "feature-conflict": {
    summary: "Two features exclude each other.",
    find(e) {
      const ipc = "mm-tensor-ipc";
      const [start, reload] = [
        "VLLM_WORKER_MULTIPROC_METHOD",
        "VLLM_RELOAD_MODE",
      ];
      const decoder = e.key("additional-config", "decode_backend");
      return [
        e.isWithin(20) &&
          isInObjectStorage(e) &&
          !/^(?:auto|modelexpress|runai_streamer)/.test(
            e.text("load-format") ?? "auto",
          ) &&
          clash(
            "load-format",
            `\`--load-format\` ${e.text("load-format")}`,
            "a model in object storage",
          ),
        EXCLUDES.map(
          ([flag, other, since]) =>
            e.isWithin(since) &&
            e.isOn(flag) &&
            e.isOn(other) &&
            clash(flag, `\`--${flag}\``, `\`--${other}\``),
        ),
        KEY_EXCLUDES.map(
          ([flag, key, other, since]) =>
            e.isWithin(since) &&
            e.key(flag, key) !== undefined &&
            e.key(flag, other) !== undefined &&
            clash(flag, `\`${key}\``, `\`${other}\``),
        ),
        e.isWithin(26) &&
          e.text(ipc) === "torch_shm" &&
          e.model?.isMultimodal &&
          feature(ipc, `\`--${ipc}\` torch_shm`, {
            excludes: [
              e.tp * e.pp * e.dp > 1 && "more than one GPU",
              e.variable(start) === "fork" && `\`${start}=fork\``,
            ],
          }),
        e.isWithin(29) &&
          e.isOn("language-model-only") &&
          e.key("compilation-config", "cudagraph_mm_encoder") === true &&
          clash(
            "language-model-only",
            "`--language-model-only`",
            "`cudagraph_mm_encoder`",
          ),
        e.isWithin(32) &&
          e.isOn("enable-hc-sp") &&
          e.tp > 1 &&
          feature("enable-hc-sp", "`--enable-hc-sp`", {
            excludes: [
              pipeline(e),
              e.model &&
                !e.model.size("hc_count", "hc_mult") &&
                "a model without hyper-connections",
            ],
          }),
        e.isWithin(35) &&
          e.isNegated("numa-bind") &&
          feature("numa-bind", "`--no-numa-bind`", {
            excludes: [
              flagIfOn(e, "numa-bind-nodes"),
              flagIfOn(e, "numa-bind-cpus"),
            ],
          }),
        e.isWithin(35) &&
          e.isOn("monokernel") &&
          decoder &&
          decoder !== "latency_specialized" &&
          clash("monokernel", "`--monokernel`", "another `decode_backend`"),
        e.isWithin(35) &&
          e.variable(reload) === "direct" &&
          feature(reload, `\`${reload}=direct\``, {
            excludes: [
              (Number(e.text("cpu-offload-gb")) > 0 ||
                e.count("offload-group-size") ||
                (e.text("offload-backend") ?? "auto") !== "auto") &&
                "offloaded weights",
              e.text("quantization") === "torchao" &&
                "`--quantization` torchao",
              e.speculation?.draft_lm_head_quantization
                ? "`draft_lm_head_quantization`"
                : undefined,
              e.key("weight-transfer-config", "backend") === "sharded_rdt" &&
                "the weight transfer sharded_rdt",
            ],
          }),
      ];
    },
  },
  "structured-output-setting": {
    summary: "An option for structured outputs needs a particular back end.",
    find(e) {
      const at = "structured-outputs-config";
      const backEnd = e.key(at, "backend");
      return [
        e.key(at, "disable_any_whitespace") === true &&
          backEnd !== "xgrammar" &&
          backEnd !== "guidance" &&
          needs(
            at,
            "`disable_any_whitespace`",
            "the `backend` xgrammar or guidance",
          ),
        e.key(at, "disable_additional_properties") === true &&
          backEnd !== "guidance" &&
          needs(
            at,
            "`disable_additional_properties`",
            "the `backend` guidance",
          ),
      ];
    },
  },
};
