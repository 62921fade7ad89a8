// What `fit` is asked, in each engine's terms.
import type { Command } from "commander";
import {
  flagOf,
  readTokenCount,
  type Flag,
} from "../../engines/flags/index.js";
import { ROLES } from "../../engines/role.js";
import { shippedReleases } from "../../engines/sglang/catalogues.js";
import { exchangeOf } from "../../engines/sglang/defaults.js";
import { fitterOf as sglangFitter } from "../../engines/sglang/memory/fit.js";
import { Settings } from "../../engines/sglang/settings.js";
import { shippedCatalogue } from "../../engines/vllm/catalogues.js";
import { fitterOf as vllmFitter } from "../../engines/vllm/memory/fit.js";
import { ResolvedSettings } from "../../engines/vllm/settings.js";
import type { ModelConfig } from "../../models/config.js";
import type { Fitter, Layout } from "../../models/fit.js";
import type { Gpu } from "../../models/gpus.js";
import { LIMITS } from "../../recipe/limits.js";
import { readEngineFlags } from "../engine-flags.js";

export interface FitOptions {
  engine: "vllm" | "sglang";
  gpu: Gpu;
  vllmVersion?: string;
  tp?: number;
  pp?: number;
  dp?: number;
  expertParallel?: boolean;
  json?: boolean;
}

export interface Asked {
  readonly fitter: Fitter;
  readonly layout: Layout;
  /** False where no option or flag gave a size. */
  readonly hasSizes: boolean;
}

type Size = "tp" | "pp" | "dp";
type Ask = (
  command: Command,
  config: ModelConfig,
  words: readonly string[],
  options: FitOptions,
) => Asked;

const askVllm: Ask = (command, config, words, options) => {
  const { gpu, vllmVersion: version } = options;
  const flags = readEngineFlags(words, shippedCatalogue(version));
  const bare = { flags, hasAllFlags: true, tp: 1, pp: 1, config, version };
  const { sizes, hasSizes } = sizesOf(command, options, {
    tp: passed(flags, "tensor-parallel-size"),
    pp: passed(flags, "pipeline-parallel-size"),
    dp: passed(flags, "data-parallel-size"),
  });
  const expertParallel =
    options.expertParallel ?? new ResolvedSettings(bare).expertParallel;
  const layout = { ...sizes, expertParallel };
  return { fitter: vllmFitter(bare, config, gpu), layout, hasSizes };
};

const askSglang: Ask = (command, config, words, options) => {
  if (options.vllmVersion)
    command.error("error: --vllm-version has no effect with --engine sglang");
  const given = readEngineFlags(words, shippedReleases.for(undefined));
  const flags = new Settings(given);
  const [tp, dp] = [passed(given, "tp-size"), passed(given, "dp-size")];
  const isAsked = flags.isOn("enable-dp-attention");
  // SGLang's own `--tp-size` counts the ranks of data-parallel attention too.
  const ranks = isAsked ? (dp.size ?? options.dp ?? 1) : 1;
  if (tp.size && tp.size % ranks !== 0)
    command.error(`error: dp ${ranks} does not divide --tp-size ${tp.size}`);
  const { sizes, hasSizes } = sizesOf(command, options, {
    tp: { ...tp, size: tp.size && tp.size / ranks },
    pp: passed(given, "pp-size"),
    dp,
  });
  const expertParallel =
    options.expertParallel ??
    ((flags.count("ep-size") ?? 1) > 1 || exchangeOf(flags) !== "none");
  const fitter = sglangFitter({
    flags,
    config,
    gpu: options.gpu,
    role:
      ROLES.find((role) => role === flags.text("disaggregation-mode")) ??
      "aggregated",
    dpAttention: isAsked || (dp.size ? false : undefined),
  });
  return { fitter, layout: { ...sizes, expertParallel }, hasSizes };
};

export const askEngine: Ask = (command, config, words, options) =>
  ({ vllm: askVllm, sglang: askSglang })[options.engine](
    command,
    config,
    words,
    options,
  );

/** The size that one of the engine's flags gives. */
interface Passed {
  readonly flag: string;
  readonly size: number | undefined;
}

function passed(flags: readonly Flag[], flag: string): Passed {
  return { flag, size: readTokenCount(flagOf(flags, flag)) || undefined };
}

function sizesOf(
  command: Command,
  options: FitOptions,
  flags: Record<Size, Passed>,
): { sizes: Record<Size, number>; hasSizes: boolean } {
  const given = (["tp", "pp", "dp"] as const).map((key) => {
    const { flag, size: other } = flags[key];
    const size = options[key] ?? other;
    if (size !== (other ?? size))
      command.error(`error: --${key} is ${size}, but --${flag} is ${other}`);
    if (Number(size) > LIMITS.processes)
      command.error(`error: --${key} can be at most ${LIMITS.processes}`);
    return size;
  });
  const [tp = 1, pp = 1, dp = 1] = given;
  return { sizes: { tp, pp, dp }, hasSizes: given.some(Boolean) };
}
