// An engine's flags, GPU and release, resolved into all that decides its memory.
import { DiagnosticError } from "../../../diagnostics/diagnostic.js";
import { isJsonMap, type JsonMap } from "../../../formats/json.js";
import { parseModelConfig, type ModelConfig } from "../../../models/config.js";
import type { Gpu } from "../../../models/gpus.js";
import { FP8, quantizationOf } from "../../../models/quantization.js";
import { shapeOf, unknownModel } from "../../../models/shape/index.js";
import type { ModelShape } from "../../../models/shape/types.js";
import type { Sharding } from "../../../models/weights.js";
import { Refusal } from "../../../recipe/scalars.js";
import { statedGraphs } from "../graphs.js";
import type { EngineSettings } from "../instance.js";
import { usesV2Runner } from "../runner.js";
import { ResolvedSettings } from "../settings.js";
import { defaultUtilization, isSince } from "./defaults.js";

export interface MemoryInputs {
  readonly settings: ResolvedSettings;
  /** With `hf-overrides` applied. */
  readonly config: ModelConfig;
  readonly shape: ModelShape;
  readonly sharding: Sharding;
  readonly gpus: number;
  readonly elementBytes: number;
  readonly utilization: number;
  readonly pin: number | undefined;
  readonly isExtensible: boolean;
  readonly length: number;
  /** Whether vLLM shortens `length` to what its cache holds. */
  readonly fitsLength: boolean;
  readonly batchTokens: number;
  readonly requests: number;
  /** The tokens of the largest CUDA graph; 0 without graphs. */
  readonly largestGraph: number;
  /** Whether whole decode steps are captured. */
  readonly hasFullGraphs: boolean;
  readonly draftTokens: number;
  /** A draft model whose own configuration rigsmith has not seen. */
  readonly hasOwnDraft: boolean;
  /** vLLM's second model runner, which samples in far less memory. */
  readonly hasNewRunner: boolean;
}

/** Flags that move weights or change the model in ways that are not followed. */
const UNFOLLOWED = [
  "config",
  "hf-config-path",
  "offload-group-size",
  "kv-cache-dtype-skip-layers",
];
const TOKEN_SPLITTING =
  /^(?:allgather_reducescatter|deepep_(?:high|low)|mori|nixl_ep)/;
const NEW_RUNNER_MIXTURES = /^(?:deepseek_v2|granitemoe|qwen2_moe)$/;
const POOLING =
  /(?:Classification|RewardModel|^(?:Llama|Mistral|Qwen[23]|Gemma\w*)Model)$/;
const DEFAULT_LENGTH = 2048;

export function hasExtensibleCache(settings: ResolvedSettings): boolean {
  const isSized = ["kv-cache-memory-bytes", "num-gpu-blocks-override"].some(
    (name) => settings.count(name),
  );
  return (
    isSince("0.34", settings.version) &&
    !isSized &&
    !settings.isNegated("enable-extensible-kv-cache")
  );
}

/** A refusal's reason is a whole clause. */
export function memoryInputsOf(
  engine: EngineSettings,
  given: ModelConfig,
): MemoryInputs | Refusal {
  const settings = new ResolvedSettings(engine);
  const unfollowed = UNFOLLOWED.find(
    (name) => (settings.text(name) ?? "0") !== "0",
  );
  if (unfollowed)
    return unknownModel(
      `rigsmith does not follow what \`--${unfollowed}\` does to memory`,
    );
  const loader = settings.text("load-format");
  if (loader === "bitsandbytes" || loader === "gguf")
    return unknownModel(
      `rigsmith does not know the sizes that \`--load-format ${loader}\` gives`,
    );
  const config = overridden(given, settings.json("hf-overrides") ?? {});
  if (config instanceof Refusal) return config;
  const shape = shapeOf(config, settings.tp);
  if (shape instanceof Refusal) return shape;

  const { version, tp, pp, dp } = settings;
  const isExtensible = hasExtensibleCache(settings);
  const stated = settings.count("max-model-len");
  const window =
    settings.switch("disable-sliding-window") &&
    config.raw.use_sliding_window !== false &&
    Number(config.raw.sliding_window);
  const length =
    stated ||
    Math.min(window || Infinity, config.nativeLength || DEFAULT_LENGTH);
  const isChunked = settings.switch("enable-chunked-prefill") !== false;
  const batchTokens = Math.max(
    settings.likelyBatch.tokens,
    isChunked ? 0 : length,
  );
  const requests = Math.min(batchTokens, settings.likelyBatch.sequences);
  const draft = draftOf(settings);
  const sharding = shardingOf(settings, config, draft.isBuiltIn);
  if (sharding instanceof Refusal) return sharding;
  const isHybrid = shape.layers.some(({ mixer }) =>
    mixer.caches?.some(({ kind }) => kind === "state"),
  );
  const isPlain =
    !isHybrid &&
    !sharding.isPooling &&
    (!config.isMixtureOfExperts || NEW_RUNNER_MIXTURES.test(config.modelType));
  return {
    settings,
    config,
    shape,
    sharding,
    gpus: tp * pp * dp,
    elementBytes: sharding.elementBytes ?? 2,
    utilization:
      Number(settings.text("gpu-memory-utilization")) ||
      defaultUtilization(version, isExtensible),
    pin: settings.count("kv-cache-memory-bytes") || undefined,
    isExtensible,
    length,
    fitsLength: !stated && settings.text("max-model-len") !== undefined,
    batchTokens,
    requests,
    ...graphsOf(settings, config, batchTokens, requests * (1 + draft.tokens)),
    draftTokens: draft.tokens,
    hasOwnDraft: draft.isOwn,
    hasNewRunner: usesV2Runner(settings, isPlain),
  };
}

function overridden(
  config: ModelConfig,
  overrides: JsonMap,
): ModelConfig | Refusal {
  if (Object.keys(overrides).length === 0) return config;
  const merged = Object.entries(overrides).map(([key, value]) => {
    const own = config.root[key];
    return [
      key,
      key.endsWith("_config") && isJsonMap(own) && isJsonMap(value)
        ? { ...own, ...value }
        : value,
    ];
  });
  try {
    const text = JSON.stringify({
      ...config.root,
      ...Object.fromEntries(merged),
    });
    return parseModelConfig({ path: "--hf-overrides", text });
  } catch (error) {
    if (!(error instanceof DiagnosticError)) throw error;
    return unknownModel(error.message);
  }
}

function draftOf(
  settings: ResolvedSettings,
): Record<"isBuiltIn" | "isOwn", boolean> & { tokens: number } {
  const config = settings.speculation ?? {};
  const [method, model] = ["method", "model"].map((key) => {
    const value = config[key];
    return typeof value === "string" ? value : "";
  }) as [string, string];
  const isLookup = /ngram|suffix/.test(method || model);
  const isBuiltIn = !model && /mtp|dspark/.test(method);
  const tokens =
    Number(config.num_speculative_tokens) || Number(Boolean(method || model));
  return { tokens, isBuiltIn, isOwn: Boolean(model) && !isLookup };
}

function shardingOf(
  settings: ResolvedSettings,
  config: ModelConfig,
  drafts: boolean,
): Sharding | Refusal {
  const { tp, pp, dp, expertParallel } = settings;
  const method = settings.text("quantization");
  if (method && !method.startsWith("fp8") && !quantizationOf(config)) {
    return unknownModel(
      `\`--quantization\` is \`${method}\`, but the model's configuration has no \`quantization_config\``,
    );
  }
  const limits = settings.json("limit-mm-per-prompt") ?? {};
  const isTextOnly =
    settings.switch("language-model-only") ||
    (limits.image === 0 && (limits.video ?? 0) === 0);
  const exchange =
    settings.text("all2all-backend") ?? "allgather_reducescatter";
  return {
    tp,
    pp,
    dp,
    expertParallel,
    redundantExperts: settings.switch("enable-eplb")
      ? Number(settings.json("eplb-config")?.num_redundant_experts) || 0
      : 0,
    splitsTokens:
      expertParallel && tp > 1 && dp > 1 && TOKEN_SPLITTING.test(exchange),
    tower: isTextOnly
      ? "none"
      : settings.text("mm-encoder-tp-mode") === "data"
        ? "copied"
        : "split",
    drafts,
    isPooling: isPooling(settings, config),
    elementBytes: /^float(?:32)?$/.test(settings.text("dtype") ?? "") ? 4 : 2,
    quantizeTo: method ? FP8 : undefined,
    mxfp4: mxfp4Padding(settings.gpu, Number(config.raw.hidden_size)),
  };
}

function isPooling(settings: ResolvedSettings, { root }: ModelConfig): boolean {
  const runner = settings.text("runner") ?? "auto";
  if (runner !== "auto") return runner === "pooling";
  return POOLING.test(String([root.architectures].flat()[0]));
}

/** Each generation of GPU has a kernel of its own. */
function mxfp4Padding(
  gpu: Gpu | undefined,
  hidden: number,
): NonNullable<Sharding["mxfp4"]> {
  const capability = gpu ? (gpu.computeCapability ?? 0) : 90;
  // On Hopper, Triton pads tensors that do not fill its tiles, by a share that was measured.
  if (capability === 90)
    return { hidden: 1, width: 64, growth: hidden % 128 ? 1.009 : 1 };
  const isTensorRt = capability >= 100 && capability < 120;
  return {
    hidden: 256,
    width: isTensorRt || gpu?.vendor === "amd" ? 256 : 128,
    growth: 1,
  };
}

function graphsOf(
  settings: ResolvedSettings,
  { modelType }: ModelConfig,
  batchTokens: number,
  decodeTokens: number,
): Pick<MemoryInputs, "largestGraph" | "hasFullGraphs"> {
  const mode = settings.graphMode;
  if (mode === "NONE") return { largestGraph: 0, hasFullGraphs: false };
  const usual =
    modelType === "gpt_oss" ? 1024 : Math.min(512, 2 * decodeTokens);
  return {
    largestGraph: Math.min(
      batchTokens,
      statedGraphs(settings)?.largest ?? usual,
    ),
    hasFullGraphs: mode !== "PIECEWISE",
  };
}
