// Whether a seat's KV cache could be sized, and holds a request.
import type { Recipe } from "../../recipe/recipe.js";
import { Refusal } from "../../recipe/scalars.js";
import { grouped } from "../../formats/plain.js";
import { modelCodes } from "../../models/codes.js";
import { shortfallOf, type Shortfall } from "../../models/kv.js";
import { maxLengthOf } from "../../engines/vllm/instance.js";
import { cacheShortfall } from "../../engines/vllm/kv-cache.js";
import { hostCodes } from "../codes.js";
import { amount, exactSize, inMib } from "../memory.js";
import type { Host, Seat } from "../model.js";
import type { ObservedSeat } from "../observed-schema.js";
import type { SeatCommand } from "../plan/command.js";
import type { Account } from "../plan/ledger.js";
import { seenAs } from "../plan/observed.js";
import type { SizedSeat } from "../plan/sizes.js";

export function checkCache({ recipe, observed }: Host, sized: SizedSeat): void {
  const { seat, command, tokenSize, kvBytes, gpuToFill } = sized;
  const seen = seenAs(observed, seat);
  const asksTokens = seat.settings["kv-cache"]?.kind === "tokens";
  if (kvBytes) checkHoldsOneRequest(recipe, sized, kvBytes, seen);
  else if (gpuToFill) reportNothingLeft(recipe, seat, gpuToFill);
  else if (asksTokens && tokenSize instanceof Refusal) {
    reportUnknownTokens(recipe, command, tokenSize, seen);
  }
}

function reportNothingLeft(
  recipe: Recipe,
  { name, path }: Seat,
  { gpu, capacity, free }: Account,
): void {
  recipe.report(
    hostCodes["kv-too-small"],
    [...path, "kv-cache"],
    `nothing is left for \`${name}\` to fill on GPU ${gpu.index}: of ${inMib(capacity)}, pins and overheads take ${amount(capacity - free)} and keep-free ${amount(gpu.keepFree)}`,
    "lower another seat's pin, or move a seat to another GPU",
  );
}

/** What the last boot's log showed. It holds only for the request length of that boot. */
function observedBytesPerToken(
  { maxModelLen }: SeatCommand,
  seen: ObservedSeat | undefined,
): number | undefined {
  const { "kv-cache": bytes, "kv-tokens": tokens } = seen ?? {};
  const length = seen?.["max-model-len"] ?? maxModelLen;
  if (!bytes || !tokens || length !== (maxModelLen ?? length)) return undefined;
  return Math.ceil(bytes / tokens);
}

/**
 * An observed figure is only offered: the observed file never decides a wanted value, or each
 * `observe` could move the pin.
 */
function reportUnknownTokens(
  recipe: Recipe,
  command: SeatCommand,
  { code, reason, hint }: Refusal,
  seen: ObservedSeat | undefined,
): void {
  const { path, config } = command.seat;
  const configPath = [...path, "model", "config"];
  // These were reported where the file was read, or with the parallel sizes.
  if (!config && (recipe.has(configPath) || !recipe.isValid(configPath)))
    return;
  if (code !== modelCodes["kv-size-unknown"]) return;
  const observed = observedBytesPerToken(command, seen);
  recipe.report(
    code,
    [...path, "kv-cache"],
    `tokens cannot be turned into bytes: ${reason}`,
    observed
      ? `add \`kv-bytes-per-token: ${observed}\`, as observed: ${exactSize(seen?.["kv-cache"] ?? 0)} held ${grouped(seen?.["kv-tokens"] ?? 0)} tokens`
      : (hint ?? "give the cache in bytes, or set `kv-bytes-per-token`"),
  );
}

function checkHoldsOneRequest(
  recipe: Recipe,
  { command, tokenSize, estimate }: SizedSeat,
  kvBytes: number,
  seen: ObservedSeat | undefined,
): void {
  const { seat, engine, maxModelLen } = command;
  const certain = cacheShortfall(
    estimate instanceof Refusal
      ? engine
      : (estimate?.inputs.settings.instance ?? engine),
    kvBytes,
    seat.settings["kv-bytes-per-token"],
  );
  const shortfall =
    certain ??
    (tokenSize instanceof Refusal && likelyShortfall(command, kvBytes, seen));
  if (!shortfall) return;
  const { length, heldTokens, neededBytes, bytesPerToken, boots } = shortfall;
  recipe.report(
    hostCodes[certain ? "kv-too-small" : "kv-may-be-too-small"],
    [...seat.path, "kv-cache"],
    `a KV cache of ${exactSize(kvBytes)} serves ${grouped(heldTokens)} tokens of ${grouped(bytesPerToken)} bytes, fewer than one request of ${maxModelLen ? "max-model-len" : "the model's full length,"} ${grouped(length)}${boots ? ": vLLM keeps one block back, so it would boot, and such a request would wait for ever" : ""}`,
    `give it at least ${exactSize(neededBytes)}, or set \`max-model-len\` to ${grouped(heldTokens)} or less`,
  );
}

/** Such a model's blocks are of no known size, so tokens are counted singly. */
function likelyShortfall(
  command: SeatCommand,
  kvBytes: number,
  seen: ObservedSeat | undefined,
): Shortfall | undefined {
  const length = maxLengthOf(command.engine);
  const bytes = observedBytesPerToken(command, seen);
  return length && bytes
    ? shortfallOf(kvBytes, length, { bytes, block: 1 })
    : undefined;
}
