// Whether a model loads only with the Python files in its own folder.
import type { Code } from "../diagnostics/diagnostic.js";
import { isJsonMap } from "../formats/json.js";
import modelTypes from "./model-types.json?raw";

export const REMOTE_CODE: Code = {
  id: "remote-code",
  severity: "error",
  summary:
    "The model's configuration or tokenizer is code in its own folder, which the engine is not allowed to run.",
  isWaivable: true,
};

/** Families whose tokenizer or processor is their own code, even where the configuration is built in. */
const OWN_TOKENIZER =
  /^(?:kimi_|internlm|internvl_chat$|minicpm|bailing_moe|baichuan$|chatglm$|phi3_v$|phi4mm$|nemotron-nas$|exaone$|mimo$|qwen$)/;

export interface RemoteCodeNeed {
  readonly message: string;
  readonly hint: string;
  /** Set where `config.json` alone does not prove it. */
  readonly isDoubtful: boolean;
}

/** Many models have an `auto_map` that is never used, since the engine brings their classes. */
export function remoteCodeNeed(
  engine: "vllm" | "sglang",
  autoMap: unknown,
  type: string,
): RemoteCodeNeed | undefined {
  if (!isJsonMap(autoMap)) return undefined;
  const known = JSON.parse(modelTypes) as Record<string, string>;
  const hasOwnConfig =
    "AutoConfig" in autoMap &&
    !`${known.transformers} ${known[engine]}`.split(" ").includes(type);
  if (!hasOwnConfig && !OWN_TOKENIZER.test(type)) return undefined;
  return {
    message: `${type ? `a \`${type}\`` : "this"} model loads only with code from its own folder, and \`--trust-remote-code\` is off`,
    hint: "read that code, then add `trust-remote-code: true` to `args`",
    isDoubtful: !hasOwnConfig || !type,
  };
}
