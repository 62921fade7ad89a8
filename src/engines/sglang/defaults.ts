// What SGLang 0.5.16 takes for the sizes that a role leaves unset.
import type { Gpu } from "../../models/gpus.js";
import { GIB } from "../../recipe/scalars.js";
import { isJsonMap, type JsonMap } from "../../formats/json.js";
import type { Model } from "../../models/model.js";
import type { Limit } from "../shared-rules/resolved.js";
import { tpSize, type Widths } from "./plan/command-line.js";
import type { Settings } from "./settings.js";

/** Below so many GiB: a chunk's tokens, and the largest graph under a `--tp-size` of 4 and from it (`_handle_gpu_memory_settings`). */
const BY_MEMORY = [
  [20, 2048, 8, 8],
  [35, 2048, 24, 80],
  [60, 4096, 32, 160],
  [160, 8192, 256, 512],
  [Infinity, 16_384, 512, 512],
] as const;

/** With no GPU named, the least. */
function rowOf(gpu: Gpu | undefined): (typeof BY_MEMORY)[number] {
  const memory = (gpu?.memory ?? 0) / GIB;
  return BY_MEMORY.find(([below]) => memory < below) ?? BY_MEMORY[0];
}

/** The tokens of prompts in a step, before data-parallel attention shares them out. Undefined where prompts are read whole. */
export function chunkOf(
  flags: Settings,
  gpu: Gpu | undefined,
): number | undefined {
  const size = Number(flags.text("chunked-prefill-size") ?? rowOf(gpu)[1]);
  return size > 0 ? size : undefined;
}

/** The requests in the largest graph of decode. Undefined where there is none. */
export function graphOf(
  flags: Settings,
  gpu: Gpu | undefined,
  shape: Widths,
): Limit | undefined {
  const own = decodeGraphs(flags);
  const isOff =
    flags.isOn("disable-cuda-graph") ||
    flags.isOn("disable-decode-cuda-graph") ||
    (own.backend ?? flags.text("cuda-graph-backend-decode")) === "disabled" ||
    (exchangeOf(flags) === "deepep" && flags.text("deepep-mode") === "normal");
  return isOff ? undefined : graphSizeOf(flags, gpu, shape);
}

function decodeGraphs(flags: Settings): JsonMap {
  const { decode } = flags.json("cuda-graph-config") ?? {};
  return isJsonMap(decode) ? decode : {};
}

/** The same, whether graphs are on or off. */
export function graphSizeOf(
  flags: Settings,
  gpu: Gpu | undefined,
  shape: Widths,
): Limit {
  const own = decodeGraphs(flags);
  const flagged = (at: string) => [at, flags.text(at)?.split(",")] as const;
  const [at, sizes] = [
    ["cuda-graph-config", own.bs] as const,
    ...["cuda-graph-bs-decode", "cuda-graph-bs"].map(flagged),
    ["cuda-graph-config", own.max_bs] as const,
    ...["cuda-graph-max-bs-decode", "cuda-graph-max-bs"].map(flagged),
  ].find(([, given]) => given) ?? [
    "cuda-graph-max-bs",
    rowOf(gpu)[tpSize(shape) < 4 ? 2 : 3],
  ];
  return { at, value: Math.max(...[sizes].flat().map(Number)) };
}

/** The all-to-all back end of the experts. */
export function exchangeOf(flags: Settings): string {
  return flags.text("moe-a2a-backend") ?? "none";
}

/** In upper case. Undefined without speculation. */
export function algorithmOf(flags: Settings): string | undefined {
  const name = flags.text("speculative-algorithm")?.toUpperCase();
  return name === "NONE" ? undefined : name;
}

/** The tokens that a request has in a decode step. A chain of drafts has one more than its steps, whatever is asked. */
export function tokensEachOf(flags: Settings): number {
  if (!algorithmOf(flags)) return 1;
  const steps = flags.count("speculative-num-steps");
  return steps && flags.count("speculative-eagle-topk") === 1
    ? steps + 1
    : (flags.count("speculative-num-draft-tokens") ?? 4);
}

/** Of a whole engine. Undefined where only memory limits it (arg_groups/speculative_hook.py and deepseek_v4_hook.py). */
export function requestCapOf(
  flags: Settings,
  modelType: string | undefined,
): number | undefined {
  const name = "max-running-requests";
  if (!flags.lacks(name)) return flags.count(name);
  if (modelType === "deepseek_v4") return 256;
  return algorithmOf(flags) ? 48 : undefined;
}

/** The groups that share the experts out, and the parts into which a group cuts each. An all-to-all makes each GPU a group. */
export function expertSplitOf(
  flags: Settings,
  shape: Widths,
): { groups: number; parts: number } {
  const size = tpSize(shape);
  const groups =
    exchangeOf(flags) === "none"
      ? flags.count("ep-size") || (shape.expertParallel ? size : 1)
      : size;
  const copies = flags.count("moe-dp-size") || 1;
  return { groups, parts: Math.max(1, Math.floor(size / groups / copies)) };
}

/** `is_hybrid_swa_model` in configs/model_config.py. Other models keep their windows as full layers. */
const WINDOW_POOLS =
  /^(?:Llama4ForC|DeepseekV4|GptOss|MiMoV2|Step3p[57]|Gemma4|Mellum|Inkling|UnlimitedOCR)/;

/** Whether sliding-window layers have a pool of their own. */
export function hasWindowPool(flags: Settings, model: Model): boolean {
  const name = model.architecture ?? "";
  return (
    !flags.isOn("disable-hybrid-swa-memory") &&
    (WINDOW_POOLS.test(name) ||
      Boolean(model.value("is_hybrid_swa")) ||
      (name.startsWith("Laguna") && Boolean(model.window)))
  );
}
