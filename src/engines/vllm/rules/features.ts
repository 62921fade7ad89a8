// Small features that need, or exclude, one other setting.
import { clash, needs, type Rules } from "./rule.js";

/** Each flag, the one that it needs, and the first and last release that say so. */
const NEEDS = [
  ["collect-detailed-traces", "otlp-traces-endpoint", 14, Infinity],
  ["numa-bind-nodes", "numa-bind", 20, 32],
  ["numa-bind-cpus", "numa-bind", 20, 32],
  ["mm-encoder-fp8-scale-path", "mm-encoder-attn-dtype", 26, Infinity],
  ["checkpoint-prepare-on-startup", "enable-sleep-mode", 35, Infinity],
] as const;

/** Flags that do nothing without another. */
const IDLE_WITHOUT = [
  ["lora-modules", "enable-lora"],
  ["kv-offloading-backend", "kv-offloading-size"],
] as const;

export const featureRules: Rules = {
  "feature-needs-flag": {
    summary: "A flag needs another that is not set.",
    find: (e) =>
      NEEDS.map(
        ([flag, other, since, until]) =>
          e.release >= since &&
          e.release <= until &&
          e.isOn(flag) &&
          e.isOff(other) &&
          needs(flag, `\`--${flag}\``, `\`--${other}\``),
      ),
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
    since: 26,
    find(e) {
      const [metrics, ipc] = ["enable-per-request-metrics", "mm-tensor-ipc"];
      const isShared = e.text(ipc) === "torch_shm" && e.model?.isMultimodal;
      return [
        e.isOn(metrics) &&
          e.isOn("disable-log-stats") &&
          clash(metrics, `\`--${metrics}\``, "`--disable-log-stats`"),
        isShared &&
          e.tp * e.pp * e.dp > 1 &&
          clash(ipc, `\`--${ipc}\` torch_shm`, "more than one GPU"),
        e.release >= 29 &&
          e.isOn("language-model-only") &&
          e.key("compilation-config", "cudagraph_mm_encoder") === true &&
          clash(
            "language-model-only",
            "`--language-model-only`",
            "`cudagraph_mm_encoder`",
          ),
        e.release >= 32 &&
          e.isOn("enable-hc-sp") &&
          e.tp > 1 &&
          e.pp > 1 &&
          clash("enable-hc-sp", "`--enable-hc-sp`", `pp ${e.pp}`),
      ];
    },
  },
  "media-cache-setting": {
    summary:
      "A setting does not suit the cache of a multimodal model's processor.",
    since: 14,
    find(e) {
      if (!e.model?.isMultimodal) return undefined;
      const [workers, size, type] = [
        "renderer-num-workers",
        "mm-shm-cache-max-object-size-mb",
        "mm-processor-cache-type",
      ];
      const isCached =
        e.lacks("mm-processor-cache-gb") ||
        Number(e.text("mm-processor-cache-gb")) > 0;
      return [
        e.release >= 20 &&
          e.release <= 26 &&
          (e.count(workers) ?? 1) > 1 &&
          isCached &&
          needs(
            workers,
            `\`--${workers}\` above 1`,
            "`--mm-processor-cache-gb 0`",
          ),
        (e.count(size) ?? 128) !== 128 &&
          (e.lacks(type) || e.text(type) === "lru") &&
          needs(size, `\`--${size}\``, `\`--${type} shm\``),
      ];
    },
  },
  "profiler-setting": {
    summary: "The torch profiler and its folder are not given together.",
    since: 14,
    find(e) {
      const at = "profiler-config";
      const isTorch = e.key(at, "profiler") === "torch";
      const hasFolder = Boolean(e.key(at, "torch_profiler_dir"));
      if (isTorch === hasFolder) return undefined;
      return isTorch
        ? needs(at, "`profiler: torch`", "`torch_profiler_dir`")
        : needs(at, "`torch_profiler_dir`", "`profiler: torch`");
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
