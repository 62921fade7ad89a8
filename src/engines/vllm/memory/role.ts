import { undeclaredFormat } from "../../../models/quantization.js";
import { unknownModel } from "../../../models/shape/index.js";
import { Refusal } from "../../../recipe/scalars.js";
import type { Deployment, EngineShape, RoleInput } from "../../engine.js";
import { flagOf } from "../../flags/flag.js";
import { engineOf } from "../role-engine.js";
import { rememberedBySettings } from "../settings.js";
import { estimateMemory, type Estimate } from "./estimate.js";

const estimateOnce = rememberedBySettings((engine) => {
  const { config, gpu } = engine;
  return config && gpu && estimateMemory(engine, config, gpu);
});

/** Undefined where the job lacks a GPU or a configuration, or has a reported fault in its flags. */
export function roleEstimate(
  job: Deployment,
  input: RoleInput,
  shape: EngineShape,
): Estimate | Refusal | undefined {
  const { modelConfig: config, gpu, settings } = job;
  if (!config || !gpu) return undefined;
  const engine = engineOf(job, input, shape);
  const { flags, hasAllFlags, environment } = engine;
  if (!hasAllFlags || flags.some(({ refused }) => refused)) return undefined;
  const undeclared = undeclaredFormat(settings.model.name, config);
  if (undeclared && !flagOf(flags, "quantization")) return undeclared;
  if (engine.pp > 1 && environment.has("VLLM_PP_LAYER_PARTITION")) {
    return unknownModel("rigsmith does not follow `VLLM_PP_LAYER_PARTITION`");
  }
  return estimateOnce(engine);
}

export function roleBudget(
  ...given: Parameters<typeof roleEstimate>
): Estimate | undefined {
  const budget = roleEstimate(...given);
  return budget instanceof Refusal ? undefined : budget;
}
