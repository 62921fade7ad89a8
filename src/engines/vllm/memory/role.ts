import { rememberedFor } from "../../../formats/remembered.js";
import type { ModelConfig } from "../../../models/config.js";
import type { Gpu } from "../../../models/gpus.js";
import { undeclaredFormat } from "../../../models/quantization.js";
import { unknownModel } from "../../../models/shape/index.js";
import { Refusal } from "../../../recipe/scalars.js";
import type { Deployment, EngineShape, RoleInput } from "../../engine.js";
import { flagOf } from "../../flags/flag.js";
import { estimateMemory, type Estimate } from "./estimate.js";
import type { MemorySettings } from "./inputs.js";

const estimateOnce = rememberedFor(
  (config: ModelConfig, settings: Omit<MemorySettings, "config">, gpu: Gpu) =>
    estimateMemory({ ...settings, config }, config, gpu),
);

/** Undefined where the job lacks a GPU or a configuration, or has a reported fault in its flags. */
export function roleEstimate(
  {
    recipe,
    settings,
    modelConfig: config,
    gpu,
    engineVersion: version,
  }: Deployment,
  { role, flags, settings: own }: RoleInput,
  { tp, pp, dp, expertParallel }: EngineShape,
): Estimate | Refusal | undefined {
  const isValid =
    recipe.isValid([role, "args"], [role, "extra-args"]) &&
    !flags.some(({ refused }) => refused);
  if (!config || !gpu || !isValid) return undefined;
  const undeclared = undeclaredFormat(settings.model.name, config);
  if (undeclared && !flagOf(flags, "quantization")) return undeclared;
  if (pp > 1 && "VLLM_PP_LAYER_PARTITION" in { ...settings.env, ...own.env }) {
    return unknownModel("rigsmith does not follow `VLLM_PP_LAYER_PARTITION`");
  }
  const said = flags.map(({ name, value }) => ({ name, value }));
  return estimateOnce(
    config,
    { flags: said, hasAllFlags: true, tp, pp, dp, expertParallel, version },
    gpu,
  );
}

export function roleBudget(
  ...given: Parameters<typeof roleEstimate>
): Estimate | undefined {
  const budget = roleEstimate(...given);
  return budget instanceof Refusal ? undefined : budget;
}
