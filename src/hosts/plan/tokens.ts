// A seat's KV cache in tokens.
import type { Recipe } from "../../recipe/recipe.js";
import { Refusal } from "../../recipe/scalars.js";
import { grouped } from "../../formats/plain.js";
import {
  DEFAULT_BLOCK_SIZE,
  bytesForTokens,
  kvBytesPerToken,
  tokensInBytes,
} from "../../models/kv.js";
import { modelCodes } from "../../models/codes.js";
import { versionRank } from "../../engines/version.js";
import { hostCodes } from "../codes.js";
import { exactSize } from "../memory.js";
import type { ObservedSeat } from "../observed-schema.js";
import type { SeatCommand } from "./command.js";

export interface TokenSize {
  readonly bytes: number;
  /** In tokens. */
  readonly block: number;
}

/** Flags under which a token takes more, or less, than the model's own layers need. */
const RESIZING_FLAGS = ["speculative-config", "decode-context-parallel-size"];

/** A refusal says why it cannot be known. */
export function tokenSizeOf(command: SeatCommand): TokenSize | Refusal {
  const { seat, tp, pp, version = "0", valueOf } = command;
  const block =
    Number(valueOf("block-size")) ||
    (versionRank(version) >= versionRank("0.34") ? 64 : DEFAULT_BLOCK_SIZE);
  const measured = seat.settings["kv-bytes-per-token"];
  if (measured) return { bytes: measured, block };

  const code = modelCodes["kv-size-unknown"];
  if (!seat.config) {
    const hint = "name the model's config.json under `model.config`";
    return new Refusal(code, "the seat has no `model.config`", hint);
  }
  const resizing = RESIZING_FLAGS.find((f) => (valueOf(f) ?? "1") !== "1");
  if (resizing) {
    return new Refusal(code, `\`--${resizing}\` changes the size of a token`);
  }
  const bytes = kvBytesPerToken(seat.config, {
    tp,
    pp,
    kvCacheDtype: valueOf("kv-cache-dtype"),
    dtype: valueOf("dtype"),
  });
  return bytes instanceof Refusal ? bytes : { bytes, block };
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
export function reportUnknownTokens(
  recipe: Recipe,
  command: SeatCommand,
  { code, reason, hint }: Refusal,
  seen: ObservedSeat | undefined,
): void {
  const { path, config } = command.seat;
  const configPath = [...path, "model", "config"];
  // These were reported where the file was read, or with the parallel sizes.
  if (!config && (recipe.has(configPath) || !recipe.isSound(configPath)))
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

/** vLLM refuses to boot with a cache that cannot hold one request of full length. */
export function checkHoldsOneRequest(
  recipe: Recipe,
  command: SeatCommand,
  kvBytes: number,
  size: TokenSize | undefined,
  seen: ObservedSeat | undefined,
): void {
  const { seat, valueOf } = command;
  const isStated = valueOf("max-model-len") !== undefined;
  const length = isStated ? command.maxModelLen : seat.config?.nativeLength;
  const { bytes = observedBytesPerToken(command, seen), block = 1 } =
    size ?? {};
  if (!length || !bytes) return;
  const tokens = tokensInBytes(kvBytes, bytes, block);
  if (tokens >= length) return;
  recipe.report(
    hostCodes[size ? "kv-too-small" : "kv-may-be-too-small"],
    [...seat.path, "kv-cache"],
    `a KV cache of ${exactSize(kvBytes)} holds ${grouped(tokens)} tokens of ${grouped(bytes)} bytes, fewer than one request of ${isStated ? "max-model-len" : "the model's full length,"} ${grouped(length)}`,
    `give it at least ${exactSize(bytesForTokens(length, bytes, block))}, or set \`max-model-len\` to ${grouped(tokens)} or less`,
  );
}
