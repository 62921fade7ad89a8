import type { Command } from "commander";
import { refuse } from "../../diagnostics/diagnostic.js";
import { jsonText } from "../../formats/json.js";
import { grouped, plural } from "../../formats/plain.js";
import { budgetPicture, inGib } from "../../models/budget.js";
import {
  MOST_GPUS,
  adviceFor,
  fitsOn,
  gpusOf,
  layoutText,
  powersUpTo,
  type Fit,
  type Fitter,
} from "../../models/fit.js";
import { Refusal } from "../../recipe/scalars.js";
import { readModelConfig } from "../model-config.js";
import { EXIT } from "../terminal.js";
import { askEngine, type FitOptions } from "./fit-engines.js";

/** How many sizes of engine the list goes on for, from the smallest that fits. */
const SIZES_LISTED = 3;

export function fit(
  command: Command,
  typed: string,
  words: readonly string[],
  options: FitOptions,
): number {
  const { path, config } = readModelConfig(command, typed);
  const { fitter, layout, hasSizes } = askEngine(
    command,
    config,
    words,
    options,
  );
  const found = fitter.fit(layout);
  if (found instanceof Refusal)
    refuse(found.code, path, found.reason, found.hint);
  const reason = found.splitFault;
  const verdict = reason
    ? { fits: false, isSure: true, trouble: { reason } }
    : found.verdict;
  const answer = { ...found, verdict };
  if (!options.json && !hasSizes) return list(answer, fitter);
  process.stdout.write(
    options.json ? jsonText(figures(answer)) : report(answer, fitter),
  );
  return verdict.fits ? EXIT.fine : EXIT.errors;
}

function figures({ budget, length, verdict }: Fit): object {
  const { weightsBytes, kvBytes, kvTokens, footprintBytes, gpu } = budget;
  return {
    fits: verdict.fits,
    sure: verdict.isSure,
    reason: verdict.trouble?.reason ?? null,
    weightsBytes,
    kvBytes,
    kvTokens,
    footprintBytes,
    capacityBytes: gpu.capacity,
    maxModelLen: length,
    notes: budget.notes,
  };
}

function report(found: Fit, fitter: Fitter): string {
  const { layout, budget, length, verdict } = found;
  const { fits, isSure, trouble } = verdict;
  const claim = isSure
    ? "It does not fit"
    : fits
      ? "It is doubtful"
      : "It probably does not fit";
  const requests = Math.floor(budget.kvTokens / length);
  const answer = trouble
    ? [`${claim}: ${trouble.reason}.`, `hint: ${adviceFor(found, fitter)}`]
    : [
        `It fits, with room for ${plural(requests, "request")} of ${grouped(length)} tokens.`,
      ];
  return paragraphs(
    [`${layoutText(layout)}:`],
    [budgetPicture(budget)],
    answer,
    budget.notes,
  );
}

function list(single: Fit, fitter: Fitter): number {
  const sizes: Fit[][] = [];
  for (const gpus of powersUpTo(MOST_GPUS)) {
    if (sizes.length === SIZES_LISTED) break;
    const fits = fitsOn(gpus, fitter).filter(
      ({ layout }) => !single.layout.expertParallel || layout.expertParallel,
    );
    // Pipeline stages are slower, so they are offered only where nothing else fits.
    const fewest = fits[0]?.layout.pp;
    if (fewest) sizes.push(fits.filter(({ layout }) => layout.pp === fewest));
  }
  const fits = sizes.flat();
  const [first] = fits;
  if (!first) {
    console.log(
      `No layout of up to ${MOST_GPUS} GPUs fits. On one, ${single.verdict.trouble?.reason}.`,
    );
    return EXIT.errors;
  }
  const length = Math.min(...fits.map((one) => one.length));
  process.stdout.write(
    paragraphs(
      [
        `Layouts that hold a request of ${grouped(length)} tokens. Sizes are for one GPU, and tokens for the engine.`,
      ],
      [
        row(["GPUs", "Weights", "KV cache", "Tokens"], "Layout"),
        ...fits.map(rowOf),
      ],
      [`${layoutText(first.layout)}:`],
      [budgetPicture(first.budget)],
      [...new Set(fits.flatMap(({ budget }) => budget.notes))],
    ),
  );
  return EXIT.fine;
}

function rowOf({ layout, budget, verdict }: Fit): string {
  const { tp, pp, dp, expertParallel } = layout;
  const options = [
    `--tp ${tp}`,
    pp > 1 && `--pp ${pp}`,
    dp > 1 && `--dp ${dp}`,
    expertParallel && "--expert-parallel",
  ];
  const cells = [
    `${gpusOf(layout)}`,
    inGib(budget.weightsBytes),
    inGib(budget.kvBytes),
    grouped(budget.kvTokens * dp),
  ];
  const doubt = verdict.isSure ? "" : "  (doubtful)";
  return row(cells, options.filter(Boolean).join(" ") + doubt);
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
