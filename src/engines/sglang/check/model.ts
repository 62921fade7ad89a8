// What SGLang finds of a model only once its weights have loaded.
import { listed } from "../../../formats/plain.js";
import type { Deployment } from "../../engine.js";
import { algorithmOf } from "../defaults.js";
import type { RoleFlags } from "./flags.js";

/** `hybrid_gdn_config` in configs/hybrid_arch.py. */
const GATED_DELTA = /^(?:qwen3_next|qwen3_5|intern_?s2|jet_)/;
/** Families whose checkpoints have no draft layers. */
const WITHOUT_DRAFTS =
  /^(?:llama4?|mistral|mixtral|qwen2|qwen2_moe|qwen3|gpt_oss|gemma[23]?|phi3?)(?:_text)?$/;

export function checkModel(job: Deployment, flags: RoleFlags): void {
  checkDraft(job, flags);
  checkGatedDelta(job, flags);
}

/** With no path, managers/tp_worker.py loads the target as its own draft. */
function checkDraft({ modelConfig }: Deployment, flags: RoleFlags): void {
  const path = "speculative-draft-model-path";
  const algorithm = algorithmOf(flags) ?? "";
  const needsDraft =
    /^(?:EAGLE3|STANDALONE)$/.test(algorithm) ||
    (/^(?:EAGLE|NEXTN)$/.test(algorithm) &&
      WITHOUT_DRAFTS.test(modelConfig?.modelType ?? ""));
  if (!needsDraft || !flags.lacks(path)) return;
  flags.refuse(
    "speculative-algorithm",
    `${algorithm} needs a draft model here, and without \`--${path}\` SGLang loads the target as its own draft`,
    `set \`${path}\``,
  );
}

/** Asserted by `attn_backend_wrapper` in layers/attention/attention_registry.py. */
function checkGatedDelta(
  { modelConfig, gpu }: Deployment,
  flags: RoleFlags,
): void {
  const major = Math.floor((gpu?.computeCapability ?? 0) / 10);
  if (major < 10 || !GATED_DELTA.test(modelConfig?.modelType ?? "")) return;
  const allowed = ["triton", "trtllm_mha", major === 12 ? "flashinfer" : "fa4"];
  const phases = ["prefill-attention-backend", "decode-attention-backend"];
  const names = phases.every((name) => flags.isOn(name))
    ? phases
    : ["attention-backend"];
  for (const name of names) {
    const given = flags.text(name);
    if (!given || allowed.includes(given)) continue;
    flags.refuse(
      name,
      `on a ${gpu?.name}, a hybrid with gated-delta linear attention cannot use the \`--${name}\` ${given}`,
      `use ${listed(allowed, "or")}`,
    );
  }
}
