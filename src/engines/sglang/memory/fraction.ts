// The share of a GPU that SGLang gives to weights and cache, as `_handle_gpu_memory_settings` of 0.5.16 picks it.
import { isJsonMap } from "../../../formats/json.js";
import type { ModelConfig } from "../../../models/config.js";
import type { Gpu } from "../../../models/gpus.js";
import { GIB, MIB } from "../../../recipe/scalars.js";
import type { EngineShape } from "../../engine.js";
import { chunkOf, exchangeOf, graphOf, graphSizeOf } from "../defaults.js";
import { tpSize } from "../plan/command-line.js";
import type { Settings } from "../settings.js";

export const FRACTION = "mem-fraction-static";

export type Sizes = Pick<
  EngineShape,
  "role" | "tp" | "pp" | "dp" | "expertParallel" | "dpAttention"
>;

/** From each first size, graphs of prefill come at this step, until the next. */
const PREFILL_STEPS = [
  [4, 4, 32],
  [48, 16, 256],
  [288, 32, 512],
  [576, 64, 1024],
  [1280, 256, 4096],
  [4608, 512, Infinity],
] as const;

export function fractionOf(
  flags: Settings,
  sizes: Sizes,
  config: ModelConfig,
  gpu: Gpu,
): number {
  const given = Number(flags.text(FRACTION));
  if (given > 0) return given;
  const floor = gpu.memory > 60 * GIB ? 10 * GIB : 0;
  const hasBuffers =
    exchangeOf(flags) === "deepep" &&
    sizes.role !== "prefill" &&
    graphOf(flags, gpu, sizes);
  const reserved =
    Math.max(floor, reserveOf(flags, sizes, config, gpu)) +
    (hasBuffers ? 2 * GIB : 0);
  const share = Math.round(1000 * (1 - reserved / gpu.memory)) / 1000;
  return Math.max(0, share * towerFactor(flags, config));
}

/** SGLang's own allowance for activations and graphs, in bytes. */
export function reserveOf(
  flags: Settings,
  sizes: Sizes,
  config: ModelConfig,
  gpu: Gpu,
): number {
  const { role, pp, dp, dpAttention } = sizes;
  const batch = graphSizeOf(flags, gpu, sizes).value;
  const chunk = chunkOf(flags, gpu);
  const tokens =
    role === "decode"
      ? (flags.count("max-running-requests") ?? batch) *
        (flags.count("speculative-num-draft-tokens") ?? 1)
      : (chunk ?? flags.count("max-prefill-tokens") ?? 16_384);
  let mib = 512 + 1.5 * Math.max(tokens, 2048) + 128 * tpSize(sizes) * pp;
  if (role !== "prefill") {
    if (graphOf(flags, gpu, sizes)) mib += 2 * batch;
    if (dpAttention) mib += batch * dp * (batch > 300 ? 4.5 : 3);
  }
  const hasPrefillGraphs =
    role !== "decode" &&
    flags.text("cuda-graph-backend-prefill") !== "disabled" &&
    !["", "prefill-", "piecewise-"].some((kind) =>
      flags.isOn(`disable-${kind}cuda-graph`),
    );
  if (hasPrefillGraphs)
    mib += config.latent ? 1536 : 8 * prefillGraphs(flags, chunk ?? 0);
  return mib * MIB;
}

function prefillGraphs(flags: Settings, chunk: number): number {
  const largest = Math.min(
    flags.count("cuda-graph-max-bs-prefill") ?? chunk,
    flags.count("context-length") ?? Infinity,
    flags.count("max-total-tokens") ?? Infinity,
  );
  return PREFILL_STEPS.reduce(
    (count, [first, step, last]) =>
      count +
      Math.max(0, Math.floor((Math.min(last, largest) - first) / step) + 1),
    0,
  );
}

/** Room for a vision tower's activations, by its size beside ViT-L's (`adjust_mem_fraction_for_vlm`). */
function towerFactor(flags: Settings, { root }: ModelConfig): number {
  const { vision_config: tower } = root;
  if (!isJsonMap(tower) || flags.isOn("language-only")) return 1;
  const size =
    (Number(tower.num_hidden_layers ?? 24) / 24) *
    (Number(tower.hidden_size ?? 1024) / 1024) ** 2;
  return 0.95 * Math.max(0.8, Math.min(1.05, 1 - 0.1 * (size - 1)));
}
