import { recipeCodes } from "../../recipe/codes.js";
import type { Recipe } from "../../recipe/recipe.js";
import type { Path } from "../../recipe/tree.js";
import { listed } from "../../formats/plain.js";
import { hostCodes } from "../codes.js";
import { CONTEXT_BYTES, amount, inMib, shareOf } from "../memory.js";
import { isOff, type Tenant } from "../model.js";
import {
  accountsOf,
  bookedBy,
  freeAtBoot,
  highestUtilization,
  keepsEnoughFree,
  type Account,
  type Ledger,
} from "../plan/ledger.js";
import { failsBoot, type SizedSeat } from "../plan/sizes.js";

/** Whether every GPU holds its seats, and every seat can boot. */
export function checkLedger(
  recipe: Recipe,
  ledger: Ledger,
  seats: readonly SizedSeat[],
): void {
  for (const account of ledger.values()) checkAccount(recipe, account);
  for (const sized of seats) {
    const utilization = [...sized.seat.path, "gpu-memory-utilization"];
    if (sized.kvBytes === 0 || !recipe.isValid(utilization)) continue;
    if (sized.kvBytes === undefined) checkUnpinned(recipe, ledger, sized);
    checkBoot(recipe, ledger, sized);
  }
}

function checkAccount(recipe: Recipe, account: Account): void {
  const { gpu, capacity, bookings, free } = account;
  if (keepsEnoughFree(account) || !checkGpu(recipe, account)) return;

  const terms = bookings.map((b) => `${b.tenant.name} ${amount(b.bytes)}`);
  const total = inMib(capacity - free);
  const booked = `${terms.join(" + ")} = ${total}`;
  const reserved = gpu.reserved
    ? ` (${amount(gpu.memory ?? 0)} - ${amount(gpu.reserved)} reserved)`
    : "";
  const sums = `${booked} of ${inMib(capacity)}${reserved}`;
  const off = bookings.find(
    ({ tenant }) => isOff(tenant) && tenant.settings.state !== "stopped",
  );
  const instead = off
    ? `give \`${off.tenant.name}\` \`state: stopped\`: it is off, but must fit beside what would run with it`
    : "move a seat to another GPU";
  const hint = `take ${inMib(gpu.keepFree - free)} off the GPU's pins, or ${instead}`;
  if (free < 0) {
    const largest = bookings.reduce((a, b) => (b.bytes > a.bytes ? b : a));
    recipe.report(
      hostCodes["gpu-overbooked"],
      sizePath(recipe, largest.tenant),
      `GPU ${gpu.index} is overbooked by ${inMib(-free)}: ${sums}`,
      hint,
    );
  } else {
    recipe.report(
      hostCodes["gpu-keep-free"],
      [...gpu.path, "keep-free"],
      `GPU ${gpu.index} keeps ${inMib(free)} free, under its keep-free of ${inMib(gpu.keepFree)}: ${sums}`,
      hint,
    );
  }
}

/** Whether the GPU's own figures leave anything for seats. */
function checkGpu(recipe: Recipe, { gpu, capacity }: Account): boolean {
  if (capacity > 0 && gpu.keepFree <= capacity) return true;
  const [key, bytes, limit] =
    capacity > 0
      ? ["keep-free", gpu.keepFree, capacity]
      : ["reserved", gpu.reserved, capacity + gpu.reserved];
  recipe.report(
    recipeCodes["bad-value"],
    [...gpu.path, key],
    `the \`${key}\` of GPU ${gpu.index} is ${inMib(bytes)}, but the GPU has only ${inMib(limit)}`,
    "check its unit, and that of the GPU's `memory`",
  );
  return false;
}

/** The setting that decides most of what a seat takes. */
function sizePath(recipe: Recipe, { path }: Tenant): Path {
  const paths = ["kv-cache", "memory", "gpu-memory-utilization"].map((key) => [
    ...path,
    key,
  ]);
  return paths.find((candidate) => recipe.has(candidate)) ?? path;
}

function checkBoot(recipe: Recipe, ledger: Ledger, sized: SizedSeat): void {
  const { seat, utilization } = sized;
  const account = failsBoot(ledger, sized);
  if (!account) return;

  const { gpu, capacity, free } = account;
  const needs = `${utilization} x ${amount(capacity)} = ${inMib(shareOf(capacity, utilization))}`;
  const finds = `${amount(free)} free + ${amount(bookedBy(account, seat))} own - ${amount(CONTEXT_BYTES)} context = ${inMib(freeAtBoot(account, seat))}`;
  const highest = highestUtilization(ledger, seat);
  recipe.report(
    hostCodes["boot-check"],
    [...seat.path, "gpu-memory-utilization"],
    `seat \`${seat.name}\` would fail vLLM's boot check on GPU ${gpu.index}: its utilization needs ${needs}, but a restart finds ${finds}`,
    highest > 0
      ? `set \`gpu-memory-utilization: ${highest}\` or lower${sized.kvBytes ? "; with a pin, it does not change the cache" : ""}`
      : "free memory on the GPU",
  );
}

function checkUnpinned(recipe: Recipe, ledger: Ledger, sized: SizedSeat): void {
  const { seat, utilization } = sized;
  const accounts = accountsOf(ledger, seat);
  const { overhead = 0 } = seat.settings;
  const starved = accounts.find(
    ({ capacity }) => shareOf(capacity, utilization) <= overhead,
  );
  if (starved) {
    recipe.report(
      hostCodes["kv-too-small"],
      [...seat.path, "gpu-memory-utilization"],
      `seat \`${seat.name}\` gets no KV cache: ${utilization} x ${amount(starved.capacity)} = ${inMib(shareOf(starved.capacity, utilization))}, and its overhead is ${inMib(overhead)}`,
      "raise the utilization, or pin the cache with `kv-cache`",
    );
  }
  const shared = accounts.find(({ bookings }) => bookings.length > 1);
  if (!shared) return;
  const others = shared.bookings
    .filter(({ tenant }) => tenant !== seat)
    .map(({ tenant }) => tenant.name);
  recipe.report(
    hostCodes["unpinned-seat"],
    seat.path,
    `seat \`${seat.name}\` is not pinned, and shares GPU ${shared.gpu.index} with ${listed(others)}: vLLM counts what a neighbour takes during its boot as its own, so the cache differs from boot to boot`,
    "set `kv-cache` and `overhead`",
  );
}
