// Which of vLLM's two model runners an engine gets.
import { textIn, type ResolvedSettings } from "./settings.js";

export const RUNNER = "VLLM_USE_V2_MODEL_RUNNER";

/** Whether the variable asks for the second runner. vLLM reads it as a whole number. */
export function askedV2Runner(e: ResolvedSettings): boolean | undefined {
  const number = Number.parseInt(e.variable(RUNNER) ?? "", 10);
  return Number.isNaN(number) ? undefined : number !== 0;
}

/** `isUsual`: whether 0.26 gives the model the second runner by default. */
export function usesV2Runner(e: ResolvedSettings, isUsual: boolean): boolean {
  if (!e.isWithin(14, 34)) return e.release > 34;
  const byDefault =
    e.release >= 34 ||
    (e.release >= 26 &&
      (e.speculation?.method === "dspark" || (isUsual && !runnerObstacle(e))));
  return askedV2Runner(e) ?? byDefault;
}

/** A feature that the second runner lacks, in words. */
export function runnerObstacle(e: ResolvedSettings): string | undefined {
  const { method: stated, model } = e.speculation ?? {};
  const method = textIn(stated) || (model === "ngram" ? model : "");
  const flag = [
    "enable-dbo",
    "enable-elastic-ep",
    "enable-return-routed-experts",
    "enable-prompt-embeds",
    "kv-sharing-fast-prefill",
    "logits-processors",
    "ec-transfer-config",
  ].find((name) => e.isOn(name));
  if (flag) return `\`--${flag}\``;
  if (
    e.tp > 1 &&
    e.key("compilation-config", "pass_config", "enable_sp") === true
  )
    return "`enable_sp`";
  if (
    e.speculation?.parallel_drafting === true &&
    /^(?:eagle3?|mtp)$/.test(method)
  )
    return "`parallel_drafting`";
  if (
    /^(?:ngram(?:_gpu)?|suffix|medusa|mlp_speculator|draft_model)$/.test(method)
  )
    return `the speculative method ${method}`;
  return method === "eagle3" && e.pp > 1 ? "eagle3 in a pipeline" : undefined;
}
