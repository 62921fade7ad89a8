// Whether a model fits in a layout, and the layouts in which it does. An engine brings the estimate.
import { plural } from "../formats/plain.js";
import { Refusal } from "../recipe/scalars.js";
import type { Budget } from "./budget.js";
import { unsplitHeads, type ModelConfig } from "./config.js";
import { expertShare, type Sharding, type Stage } from "./weights.js";

export type Layout = Pick<Sharding, "tp" | "pp" | "dp" | "expertParallel">;

export interface Trouble {
  /** A whole clause, with the numbers. */
  readonly reason: string;
  /** The flag that is nearest to the cause; none where the layout is. */
  readonly flag?: string;
  /** What would fix it in the same layout. */
  readonly fix?: string;
  /** Set where the engine boots all the same. */
  readonly boots?: boolean;
}

export interface Verdict {
  readonly fits: boolean;
  /** False where the model's own error could turn the answer. */
  readonly isSure: boolean;
  /** Set unless it surely fits. */
  readonly trouble?: Trouble;
}

/** A demand on memory: the bytes that are left once it is met. */
export interface Demand extends Trouble {
  readonly left: number;
  /** How far `left` may be too low, and too high. */
  readonly error: readonly [low: number, high: number];
}

/** `later` is what may stop an engine that has met them all. */
export function verdictOn(
  demands: readonly Demand[],
  later: Trouble | undefined,
): Verdict {
  const failed = demands.find(({ left, error }) => left + error[0] < 0);
  if (failed) return { fits: false, isSure: true, trouble: failed };
  const close =
    demands.find(({ left }) => left < 0) ??
    demands.find(({ left, error }) => left < error[1]);
  const trouble = close ?? later;
  return trouble
    ? { fits: (close?.left ?? 0) >= 0, isSure: false, trouble }
    : { fits: true, isSure: true };
}

export interface Fit {
  readonly layout: Layout;
  readonly budget: Budget;
  /** Of the longest request. */
  readonly length: number;
  /** Why the engine cannot shard the model so, whatever the memory. */
  readonly splitFault: string | undefined;
  readonly verdict: Verdict;
  /** The requests of so many tokens that one data-parallel rank's cache holds. */
  readonly requestsHeld: (tokens: number) => number;
  /** Those that such a rank runs at once, where memory allows. */
  readonly requestCap: number;
}

/** One model, GPU and set of flags, in any layout. A refusal's reason is a whole clause. */
export interface Fitter {
  readonly config: ModelConfig;
  readonly fit: (layout: Layout) => Fit | Refusal;
}

export const MOST_GPUS = 64;
const MOST_TP = 16;
const MOST_PP = 8;

export function gpusOf({ tp, pp, dp }: Layout): number {
  return tp * pp * dp;
}

export function splitFault(
  config: ModelConfig,
  sharding: Sharding,
  stages: readonly Stage[],
): string | undefined {
  const { tp, pp, dp, expertParallel } = sharding;
  const heads = unsplitHeads(config, tp);
  if (heads) return `the model's ${heads} cannot be split over tp ${tp}`;
  if (config.layers && pp > config.layers)
    return `the model's ${config.layers} layers cannot be split over ${pp} pipeline stages`;
  const experts = stages
    .flatMap(({ layers }) => layers)
    .find(({ feedForward }) => feedForward.experts)?.feedForward.experts;
  if (!experts)
    return expertParallel
      ? "expert parallel is on, but the model is dense: it has no experts"
      : undefined;
  const block = stages.at(-1)?.expertFormat?.block ?? 1;
  const { width } = expertShare(experts, sharding);
  return width % block === 0
    ? undefined
    : `an expert's ${experts.width} columns over ${tp * dp} GPUs are ${width}, which is no multiple of the FP8 block of ${block}`;
}

/** Those that take so many GPUs, with pipeline stages last. A dense model's replicas would only repeat it. */
export function fitsOn(gpus: number, { config, fit }: Fitter): Fit[] {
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
    const found = fit(layout);
    return found instanceof Refusal || found.splitFault || !found.verdict.fits
      ? []
      : found;
  });
}

export function powersUpTo(limit: number): number[] {
  return Array.from(
    { length: Math.floor(Math.log2(limit)) + 1 },
    (_, power) => 2 ** power,
  );
}

/** Of the layouts that surely fit on the fewest GPUs, but on no fewer than now, the one that changes least. */
function nearestFit(now: Layout, fitter: Fitter): Layout | undefined {
  const changes = ({ layout }: Fit): number =>
    (["tp", "pp", "dp", "expertParallel"] as const).filter(
      (key) => layout[key] !== now[key],
    ).length +
    Number(layout.pp > now.pp) * 2;
  for (const gpus of powersUpTo(MOST_GPUS).filter(
    (count) => count >= gpusOf(now),
  )) {
    const fits = fitsOn(gpus, fitter).filter(({ verdict }) => verdict.isSure);
    const [nearest] = fits.sort((a, b) => changes(a) - changes(b));
    if (nearest) return nearest.layout;
  }
  return undefined;
}

/** `tp 2 × pp 1 × dp 4 with expert parallel, on 8 GPUs`. */
export function layoutText(layout: Layout): string {
  const { tp, pp, dp, expertParallel } = layout;
  return `tp ${tp} × pp ${pp} × dp ${dp}${expertParallel ? " with expert parallel" : ""}, on ${plural(gpusOf(layout), "GPU")}`;
}

/** What to change: a flag, the layout, or either. */
export function adviceFor({ layout, verdict }: Fit, fitter: Fitter): string {
  const nearest = nearestFit(layout, fitter);
  const ways = [
    verdict.trouble?.fix,
    nearest && `use ${layoutText(nearest)}, which fits`,
  ].filter(Boolean);
  return (
    ways.join(", or ") ||
    `no layout of up to ${MOST_GPUS} such GPUs fits with these flags`
  );
}
