// What a seat's rollout writes to its stack's .env.
import { readVllmSize } from "../../engines/vllm/flags/numbers.js";
import type { FlagValue } from "../compose/vllm-command.js";
import { KV_FLAG, UTILIZATION_FLAG } from "../sizing-flags.js";
import type { SizedSeat } from "./sizes.js";

/** One of the two figures that reach vLLM through `.env`. */
export interface Figure {
  readonly flag: string;
  readonly key: string;
  readonly value: number;
  /** The seat's keys that name the `.env` key and give the value. */
  readonly keySetting: string;
  readonly valueSetting: string;
  /** What the user's own compose file passes to that flag. */
  readonly found: FlagValue | undefined;
}

export function figuresOf(sized: SizedSeat): Figure[] {
  const { seat, kvBytes, utilization, setsUtilization } = sized;
  const flags = seat.own?.vllm?.flags;
  const pin = kvBytes && {
    flag: KV_FLAG,
    key: seat.kvCacheKey,
    value: kvBytes,
    keySetting: "kv-cache-key",
    valueSetting: "kv-cache",
    found: flags?.get(KV_FLAG),
  };
  const share = setsUtilization && {
    flag: UTILIZATION_FLAG,
    key: seat.utilizationKey,
    value: utilization,
    keySetting: "utilization-key",
    valueSetting: UTILIZATION_FLAG,
    found: flags?.get(UTILIZATION_FLAG),
  };
  return [pin, share].flatMap((figure) => figure || []);
}

/** Whether the user's compose file has the very figure, with no need of a key. */
export function isSpeltOut({ found, value }: Figure): boolean {
  const { variable, text = "" } = found ?? {};
  return !variable && (readVllmSize(text) ?? Number(text)) === value;
}

export function ownSettings(sized: SizedSeat): Record<string, string> {
  return Object.fromEntries(
    figuresOf(sized)
      .filter((figure) => !isSpeltOut(figure))
      .map(({ key, value }) => [key, String(value)]),
  );
}

/** Compose parses a stack as a whole, so a key that another seat's `${KEY:?}` demands cannot wait. */
export function dotenvOf(
  sized: SizedSeat,
  all: readonly SizedSeat[],
): Record<string, string> {
  const { stack } = sized.seat;
  const text = stack.ownCompose?.text;
  if (text === undefined) return ownSettings(sized);
  const demanded = all
    .filter((other) => other.seat.stack === stack)
    .flatMap((other) => Object.entries(ownSettings(other)))
    .filter(([key]) => text.includes(`{${key}:?`) || text.includes(`{${key}?`));
  return { ...ownSettings(sized), ...Object.fromEntries(demanded) };
}
