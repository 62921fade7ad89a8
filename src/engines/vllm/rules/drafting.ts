// Speculative decoding as its rules ask about it.
import type { JsonMap } from "../../../formats/json.js";
import type { Found, Rule } from "./rule.js";
import { numberIn, textIn, type ResolvedSettings } from "../settings.js";

export const AT = "speculative-config";

interface Speculation {
  readonly keys: JsonMap;
  /** As vLLM settles it. Empty where only the draft's own files would tell. */
  readonly method: string;
  readonly draft: string;
  readonly tokens: number | undefined;
}

export function speculationOf({
  speculation: keys,
}: ResolvedSettings): Speculation | undefined {
  if (!keys) return undefined;
  const draft = textIn(keys.model);
  const given = textIn(keys.method) || (draft === "ngram" ? draft : "");
  return {
    keys,
    method: given.endsWith("_mtp") ? "mtp" : given,
    draft,
    tokens: numberIn(keys.num_speculative_tokens),
  };
}

/** vLLM takes a draft for another kind where its name says so. */
export function isWholeModel({ method, draft }: Speculation): boolean {
  return method === "draft_model" && !/eagle|dflash|dspark/i.test(draft);
}

/** A condition that is asked only of engines that speculate. */
export function when(
  find: (s: Speculation, e: ResolvedSettings) => Found,
): Rule["find"] {
  return (e) => {
    const speculation = speculationOf(e);
    return speculation && find(speculation, e);
  };
}
