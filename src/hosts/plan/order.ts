// The order of restarts: shrink before growing, so that every state between fits.
import { CONTEXT_BYTES, shareOf } from "../memory.js";
import type { Ledger } from "./ledger.js";
import type { Holdings, StartingPoint, Transition } from "./observed.js";

/** Seats that trade GPUs may need a search. Real hosts take a few tries; this bounds the others. */
const MOST_TRIES = 500;

export interface Shortfall {
  readonly step: Transition;
  readonly gpu: number;
  readonly available: number;
  readonly needed: number;
}

export interface Restarts {
  readonly steps: readonly Transition[];
  /** Where the only order that fits takes a GPU under its `keep-free`. */
  readonly tight?: Shortfall | undefined;
  /** Where no order fits. The steps are then in file order. */
  readonly stuck?: Shortfall | undefined;
}

interface Search {
  readonly ledger: Ledger;
  /** Whether a step may not take a GPU under its `keep-free`. */
  readonly keepsFree: boolean;
  readonly tried: Set<string>;
  /** Why the first path that was tried went no further. */
  stuck?: Shortfall | undefined;
}

export function orderSeats(
  ledger: Ledger,
  { free, transitions }: StartingPoint,
): Restarts {
  const strict: Search = { ledger, keepsFree: true, tried: new Set() };
  const roomy = findOrder(strict, free, transitions);
  if (roomy) return { steps: roomy };

  const loose: Search = { ledger, keepsFree: false, tried: new Set() };
  const tight = findOrder(loose, free, transitions);
  return tight
    ? { steps: tight, tight: strict.stuck }
    : { steps: transitions, stuck: loose.stuck };
}

function findOrder(
  search: Search,
  free: Holdings,
  waiting: readonly Transition[],
): Transition[] | undefined {
  if (waiting.length === 0) return [];
  const fits = (step: Transition): boolean => !shortfall(search, free, step);
  const take = (step: Transition): Transition[] | undefined => {
    const others = waiting.filter((other) => other !== step);
    const rest = findOrder(search, afterStep(free, step), others);
    return rest && [step, ...rest];
  };

  // A step that takes no more of any GPU can only help the others.
  const harmless = waiting.filter((step) => !grows(step) && fits(step));
  const first = harmless.find(shrinks) ?? harmless[0];
  if (first) return take(first);

  const names = waiting.map(({ sized }) => sized.seat.name).join();
  if (search.tried.has(names) || search.tried.size > MOST_TRIES)
    return undefined;
  search.tried.add(names);

  // A step that only takes memory helps nobody, so it waits for all that give some back.
  const giving = waiting.filter(
    (step) => shrinks(step) && step.change !== "none",
  );
  const choices =
    giving.length > 0
      ? giving.filter(fits)
      : waiting.filter(fits).sort(unchangedLast).slice(0, 1);
  for (const step of choices) {
    const order = take(step);
    if (order) return order;
  }
  // Seats that already run as wanted are skipped, so they need no room to boot.
  const restarting = waiting.filter(({ change }) => change !== "none");
  if (restarting.length === 0) return [...waiting];
  search.stuck ??= [...giving, ...restarting]
    .map((step) => shortfall(search, free, step))
    .find(Boolean);
  return undefined;
}

// Sorting is stable, so the others keep their file order.
function unchangedLast(a: Transition, b: Transition): number {
  return Number(a.change === "none") - Number(b.change === "none");
}

function grows({ before, after }: Transition): boolean {
  return [...after].some(([gpu, bytes]) => bytes > (before.get(gpu) ?? 0));
}

function shrinks({ before, after }: Transition): boolean {
  return [...before].some(([gpu, bytes]) => bytes > (after.get(gpu) ?? 0));
}

function afterStep(free: Holdings, { before, after }: Transition): Holdings {
  return new Map(
    [...free].map(([gpu, bytes]) => [
      gpu,
      bytes + (before.get(gpu) ?? 0) - (after.get(gpu) ?? 0),
    ]),
  );
}

function shortfall(
  { ledger, keepsFree }: Search,
  free: Holdings,
  step: Transition,
): Shortfall | undefined {
  for (const [gpu, footprint] of step.after) {
    const { capacity = 0, gpu: limits } = ledger.get(gpu) ?? {};
    const own = step.before.get(gpu) ?? 0;
    const floor = keepsFree && footprint > own ? (limits?.keepFree ?? 0) : 0;
    const available = (free.get(gpu) ?? 0) + own;
    const { utilization, makesBootCheck } = step.sized;
    const needed = Math.max(
      footprint + floor,
      makesBootCheck ? shareOf(capacity, utilization) + CONTEXT_BYTES : 0,
    );
    if (available < needed) return { step, gpu, available, needed };
  }
  return undefined;
}
