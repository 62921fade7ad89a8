import type { Command } from "commander";
import { refuse } from "../../diagnostics/diagnostic.js";
import { countOf, type EngineSettings } from "../../engines/vllm/instance.js";
import {
  estimateMemory,
  type Estimate,
} from "../../engines/vllm/memory/estimate.js";
import {
  MOST_GPUS,
  adviceFor,
  fitsOn,
  layoutText,
  powersUpTo,
  splitFault,
  type Fit,
} from "../../engines/vllm/memory/layouts.js";
import { ResolvedSettings } from "../../engines/vllm/settings.js";
import { verdictOf, type Verdict } from "../../engines/vllm/memory/verdict.js";
import { jsonText } from "../../formats/json.js";
import { grouped, plural } from "../../formats/plain.js";
import { budgetPicture, inGib } from "../../models/budget.js";
import type { Gpu } from "../../models/gpus.js";
import { LIMITS } from "../../recipe/limits.js";
import { Refusal } from "../../recipe/scalars.js";
import { readEngineFlags } from "../engine-flags.js";
import { readModelConfig } from "../model-config.js";
import { EXIT } from "../terminal.js";

export interface FitOptions {
  gpu: Gpu;
  vllmVersion?: string;
  tp?: number;
  pp?: number;
  dp?: number;
  expertParallel?: boolean;
  json?: boolean;
}

/** How many sizes of engine the list goes on for, from the smallest that fits. */
const SIZES_LISTED = 3;

export function fit(
  command: Command,
  typed: string,
  words: readonly string[],
  options: FitOptions,
): number {
  const { path, config } = readModelConfig(command, typed);
  const { gpu, vllmVersion: version } = options;
  const flags = readEngineFlags(words, version);
  const bare = { flags, hasAllFlags: true, tp: 1, pp: 1, config, version };
  const sizes = (["tp", "pp", "dp"] as const).map((key) => {
    const flag = `${{ tp: "tensor", pp: "pipeline", dp: "data" }[key]}-parallel-size`;
    const passed = countOf(bare, flag) || undefined;
    const size = options[key] ?? passed;
    if (size !== (passed ?? size))
      command.error(`error: --${key} is ${size}, but --${flag} is ${passed}`);
    if (Number(size) > LIMITS.processes)
      command.error(`error: --${key} can be at most ${LIMITS.processes}`);
    return size;
  });
  const [tp = 1, pp = 1, dp = 1] = sizes;
  const expertParallel =
    options.expertParallel ?? new ResolvedSettings(bare).expertParallel;
  const settings = { ...bare, tp, pp, dp, expertParallel };
  const estimate = estimateMemory(settings, config, gpu);
  if (estimate instanceof Refusal)
    refuse(estimate.code, path, estimate.reason, estimate.hint);
  if (!options.json && sizes.every((size) => size === undefined))
    return list(estimate, settings);

  const fault = splitFault(estimate);
  const verdict = fault
    ? { fits: false, isSure: true, trouble: { reason: fault } }
    : verdictOf(estimate);
  process.stdout.write(
    options.json
      ? jsonText(figures(estimate, verdict))
      : report({ estimate, verdict }),
  );
  return verdict.fits ? EXIT.fine : EXIT.errors;
}

function figures(
  estimate: Estimate,
  { fits, isSure, trouble }: Verdict,
): object {
  const {
    weightsBytes,
    kvBytes,
    kvTokens,
    footprintBytes,
    gpu,
    length,
    notes,
  } = estimate;
  return {
    fits,
    sure: isSure,
    reason: trouble?.reason ?? null,
    weightsBytes,
    kvBytes,
    kvTokens,
    footprintBytes,
    capacityBytes: gpu.capacity,
    maxModelLen: length,
    notes,
  };
}

function report({ estimate, verdict }: Fit): string {
  const { fits, isSure, trouble } = verdict;
  const claim = isSure
    ? "It does not fit"
    : fits
      ? "It is doubtful"
      : "It probably does not fit";
  const requests = Math.floor(estimate.kvTokens / estimate.length);
  const answer = trouble
    ? [`${claim}: ${trouble.reason}.`, `hint: ${adviceFor(estimate, verdict)}`]
    : [
        `It fits, with room for ${plural(requests, "request")} of ${grouped(estimate.length)} tokens.`,
      ];
  return paragraphs(
    [`${layoutText(estimate)}:`],
    [budgetPicture(estimate)],
    answer,
    estimate.notes,
  );
}

function list(single: Estimate, settings: EngineSettings): number {
  const { gpu, inputs, length } = single;
  const sizes: Fit[][] = [];
  for (const gpus of powersUpTo(MOST_GPUS)) {
    if (sizes.length === SIZES_LISTED) break;
    const fits = fitsOn(gpus, settings, inputs.config, gpu).filter(
      ({ estimate }) =>
        !settings.expertParallel || estimate.inputs.sharding.expertParallel,
    );
    // Pipeline stages are slower, so they are offered only where nothing else fits.
    const fewest = fits[0]?.estimate.inputs.sharding.pp;
    if (fewest)
      sizes.push(
        fits.filter(({ estimate }) => estimate.inputs.sharding.pp === fewest),
      );
  }
  const fits = sizes.flat();
  const [first] = fits;
  if (!first) {
    const reason = splitFault(single) ?? verdictOf(single).trouble?.reason;
    console.log(
      `No layout of up to ${MOST_GPUS} GPUs fits. On one, ${reason}.`,
    );
    return EXIT.errors;
  }
  const rows = fits.map(
    ({
      estimate: { inputs: own, weightsBytes, kvBytes, kvTokens },
      verdict,
    }) => {
      const { tp, pp, dp, expertParallel } = own.sharding;
      const layout = [
        `--tp ${tp}`,
        pp > 1 && `--pp ${pp}`,
        dp > 1 && `--dp ${dp}`,
        expertParallel && "--expert-parallel",
      ];
      const cells = [
        `${own.gpus}`,
        inGib(weightsBytes),
        inGib(kvBytes),
        grouped(kvTokens * dp),
      ];
      return row(
        cells,
        layout.filter(Boolean).join(" ") +
          (verdict.isSure ? "" : "  (doubtful)"),
      );
    },
  );
  process.stdout.write(
    paragraphs(
      [
        `Layouts that hold a request of ${grouped(length)} tokens. Sizes are for one GPU, and tokens for the engine.`,
      ],
      [row(["GPUs", "Weights", "KV cache", "Tokens"], "Layout"), ...rows],
      [`${layoutText(first.estimate)}:`],
      [budgetPicture(first.estimate)],
      [...new Set(fits.flatMap(({ estimate }) => estimate.notes))],
    ),
  );
  return EXIT.fine;
}

function row(cells: readonly string[], layout: string): string {
  return `${cells.map((cell, at) => cell.padStart(at === 0 ? 4 : 12)).join("")}  ${layout}`;
}

function paragraphs(...blocks: (readonly string[])[]): string {
  return `${blocks
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.join("\n"))
    .join("\n\n")}\n`;
}
