// A seat's figures against the memory model.
import { verdictOf } from "../../engines/vllm/memory/verdict.js";
import type { Recipe } from "../../recipe/recipe.js";
import { Refusal } from "../../recipe/scalars.js";
import { hostCodes } from "../codes.js";
import { inMib, mostExcess, shareOf } from "../memory.js";
import { overheadOf } from "../plan/estimate.js";
import { accountsOf, bookedBy, type Ledger } from "../plan/ledger.js";
import type { SizedSeat } from "../plan/sizes.js";

export function checkEstimate(
  recipe: Recipe,
  ledger: Ledger,
  sized: SizedSeat,
): void {
  const { seat, kvBytes } = sized;
  checkTypedOverhead(recipe, sized);
  if (kvBytes !== undefined || !recipe.isValid(seat.path)) return;
  checkBoots(recipe, sized);
  checkExcess(recipe, ledger, sized);
}

/** No measured engine took under half of what was estimated beside its weights. */
function checkTypedOverhead(
  recipe: Recipe,
  { seat, estimate }: SizedSeat,
): void {
  const typed = seat.settings.overhead;
  if (!typed || !estimate || estimate instanceof Refusal) return;
  const expected = overheadOf(estimate);
  if (typed >= (estimate.weightsBytes + expected) / 2) return;
  recipe.report(
    hostCodes["overhead-too-low"],
    [...seat.path, "overhead"],
    `seat \`${seat.name}\` has an overhead of ${inMib(typed)}, far under the estimate of ${inMib(expected)} after traffic, of which its weights are ${inMib(estimate.weightsBytes)}`,
    "remove it to use the estimate, or measure it after heavy traffic",
  );
}

function checkBoots(recipe: Recipe, { seat, estimate }: SizedSeat): void {
  if (!estimate || estimate instanceof Refusal) return;
  const { fits, isSure, trouble } = verdictOf(estimate);
  // The ledger makes the boot check, with the neighbours in it.
  if (fits || !isSure || trouble?.flag === "gpu-memory-utilization") return;
  recipe.report(
    hostCodes["kv-too-small"],
    [...seat.path, "gpu-memory-utilization"],
    `seat \`${seat.name}\` cannot boot: ${trouble?.reason}`,
    trouble?.fix ?? "give it more GPUs",
  );
}

function checkExcess(
  recipe: Recipe,
  ledger: Ledger,
  { seat, estimate, utilization }: SizedSeat,
): void {
  for (const account of accountsOf(ledger, seat)) {
    const { gpu, capacity, free, bookings } = account;
    const share = shareOf(capacity, utilization);
    const isKnown = estimate && !(estimate instanceof Refusal);
    const excess = isKnown
      ? estimate.footprintBytes - share
      : mostExcess(capacity);
    const spare = free + bookedBy(account, seat) - share;
    if (bookings.length === 1 || free < gpu.keepFree || excess <= spare)
      continue;
    recipe.report(
      hostCodes["unpinned-overrun"],
      [...seat.path, "gpu-memory-utilization"],
      `seat \`${seat.name}\` may take ${inMib(excess)} more than ${utilization} of GPU ${gpu.index}, for its context, its graphs and growth under traffic, and only ${inMib(spare)} are spare`,
      "lower the utilization, or pin the cache with `kv-cache`",
    );
    return;
  }
}
