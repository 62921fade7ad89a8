// The parallel layouts in which a model fits.
import { plural } from "../../../formats/plain.js";
import { unsplitHeads, type ModelConfig } from "../../../models/config.js";
import type { Gpu } from "../../../models/gpus.js";
import { expertShare } from "../../../models/weights.js";
import { Refusal } from "../../../recipe/scalars.js";
import type { EngineSettings } from "../instance.js";
import { estimateMemory, type Estimate } from "./estimate.js";
import { verdictOf, type Verdict } from "./verdict.js";

export interface Fit {
  readonly estimate: Estimate;
  readonly verdict: Verdict;
}

export const MOST_GPUS = 64;
const MOST_TP = 16;
const MOST_PP = 8;

/** Why vLLM cannot shard the model so, whatever the memory. */
export function splitFault({ inputs, ranks }: Estimate): string | undefined {
  const { config, shape, sharding } = inputs;
  const { tp, pp, dp, expertParallel } = sharding;
  const heads = unsplitHeads(config, tp);
  if (heads) return `the model's ${heads} cannot be split over tp ${tp}`;
  if (pp > shape.layers.length)
    return `the model's ${shape.layers.length} layers cannot be split over ${pp} pipeline stages`;
  const experts = shape.layers.find(({ feedForward }) => feedForward.experts)
    ?.feedForward.experts;
  if (!experts)
    return expertParallel
      ? "expert parallel is on, but the model is dense: it has no experts"
      : undefined;
  const block = ranks.at(-1)?.stage.expertFormat?.block ?? 1;
  const { width } = expertShare(experts, sharding);
  return width % block === 0
    ? undefined
    : `an expert's ${experts.width} columns over ${tp * dp} GPUs are ${width}, which is no multiple of the FP8 block of ${block}`;
}

/** Those that take so many GPUs, with pipeline stages last. A dense model's replicas would only repeat it. */
export function fitsOn(
  gpus: number,
  settings: EngineSettings,
  config: ModelConfig,
  gpu: Gpu,
): Fit[] {
  const modes = config.isMixtureOfExperts ? [false, true] : [false];
  const layouts = powersUpTo(Math.min(gpus, MOST_PP)).flatMap((pp) =>
    powersUpTo(Math.min(gpus / pp, MOST_TP))
      .reverse()
      .flatMap((tp) =>
        modes.map((expertParallel) => ({
          tp,
          pp,
          dp: gpus / pp / tp,
          expertParallel,
        })),
      )
      .filter(({ tp, dp, expertParallel }) =>
        expertParallel ? tp * dp > 1 && (pp === 1 || dp === 1) : dp === 1,
      ),
  );
  return layouts.flatMap((layout) => {
    const estimate = estimateMemory({ ...settings, ...layout }, config, gpu);
    if (estimate instanceof Refusal || splitFault(estimate)) return [];
    const verdict = verdictOf(estimate);
    return verdict.fits ? { estimate, verdict } : [];
  });
}

export function powersUpTo(limit: number): number[] {
  return Array.from(
    { length: Math.floor(Math.log2(limit)) + 1 },
    (_, power) => 2 ** power,
  );
}

/** Of the layouts that surely fit on the fewest GPUs, but on no fewer than now, the one that changes least. */
function nearestFit({ inputs, gpu }: Estimate): Estimate | undefined {
  const {
    settings: { instance: engine },
    config,
    sharding,
  } = inputs;
  const changes = ({ estimate }: Fit): number =>
    (["tp", "pp", "dp", "expertParallel"] as const).filter(
      (key) => estimate.inputs.sharding[key] !== sharding[key],
    ).length +
    Number(estimate.inputs.sharding.pp > sharding.pp) * 2;
  for (const gpus of powersUpTo(MOST_GPUS).filter(
    (count) => count >= inputs.gpus,
  )) {
    const fits = fitsOn(gpus, engine, config, gpu).filter(
      ({ verdict }) => verdict.isSure,
    );
    const [nearest] = fits.sort((a, b) => changes(a) - changes(b));
    if (nearest) return nearest.estimate;
  }
  return undefined;
}

/** `tp 2 × pp 1 × dp 4 with expert parallel, on 8 GPUs`. */
export function layoutText({ inputs: { sharding, gpus } }: Estimate): string {
  const { tp, pp, dp, expertParallel } = sharding;
  return `tp ${tp} × pp ${pp} × dp ${dp}${expertParallel ? " with expert parallel" : ""}, on ${plural(gpus, "GPU")}`;
}

/** What to change: a flag, the layout, or either. */
export function adviceFor(estimate: Estimate, { trouble }: Verdict): string {
  const nearest = nearestFit(estimate);
  const ways = [
    trouble?.fix,
    nearest && `use ${layoutText(nearest)}, which fits`,
  ].filter(Boolean);
  return (
    ways.join(", or ") ||
    `no layout of up to ${MOST_GPUS} such GPUs fits with these flags`
  );
}
