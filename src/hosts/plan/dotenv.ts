// What a seat's rollout writes to its stack's .env.
import { readVllmSize } from "../../engines/flags/numbers.js";
import type { FlagValue } from "../compose/vllm-command.js";
import { KV_FLAG, UTILIZATION_FLAG } from "../sizing-flags.js";
import type { SizedSeat } from "./sizes.js";

/** One of the two figures that reach vLLM through `.env`. */
interface Figure {
  readonly flag: string;
  readonly key: string;
  readonly value: number;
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
    found: flags?.get(KV_FLAG),
  };
  const share = setsUtilization && {
    flag: UTILIZATION_FLAG,
    key: seat.utilizationKey,
    value: utilization,
    found: flags?.get(UTILIZATION_FLAG),
  };
  return [pin, share].flatMap((figure) => figure || []);
}

/** Whether the user's compose file has the very figure, with no need of a key. */
export function isSpeltOut({ found, value }: Figure): boolean {
  const { variable, text = "" } = found ?? {};
  return !variable && (readVllmSize(text) ?? Number(text)) === value;
}

export function readsKey({ found, key }: Figure): boolean {
  return found?.variable === key;
}

/** The override file carries the figures whose keys the user's own command does not read. */
export function ownSettings(sized: SizedSeat): Record<string, string> {
  const { own, state } = sized.seat;
  if (state === "retired") return {};
  return Object.fromEntries(
    figuresOf(sized)
      .filter((figure) => !own?.vllm || readsKey(figure))
      .map(({ key, value }) => [key, String(value)]),
  );
}

/** Compose parses a stack as a whole, so a key that another seat's `${KEY:?}` demands cannot wait. */
export function dotenvOf(
  sized: SizedSeat,
  all: readonly SizedSeat[],
): Record<string, string> {
  const { stack } = sized.seat;
  const text = stack.own?.files.map((file) => file.text).join("\n");
  if (text === undefined) return ownSettings(sized);
  const demanded = all
    .filter((other) => other.seat.stack === stack)
    .flatMap((other) => Object.entries(ownSettings(other)))
    .filter(([key]) => text.includes(`{${key}:?`) || text.includes(`{${key}?`));
  return { ...ownSettings(sized), ...Object.fromEntries(demanded) };
}
