import type { Budget } from "../../../models/budget.js";
import type { Fitter } from "../../../models/fit.js";
import { undeclaredFormat } from "../../../models/quantization.js";
import { Refusal } from "../../../recipe/scalars.js";
import { workloadsOf } from "../../../services/workload.js";
import type { Deployment, EngineShape, RoleInput } from "../../engine.js";
import { Settings } from "../settings.js";
import { fitterOf } from "./fit.js";

/** Undefined where the job lacks a GPU or a configuration, or has a reported fault in its flags. */
export function roleFitter(
  { recipe, settings, modelConfig: config, gpu }: Deployment,
  { role, flags: given, settings: own }: RoleInput,
): Fitter | undefined {
  const isValid =
    recipe.isValid([role, "args"], [role, "extra-args"]) &&
    !given.some(({ refused }) => refused);
  if (!config || !gpu || !isValid) return undefined;
  const flags = new Settings(given);
  const undeclared = undeclaredFormat(settings.model.name, config);
  if (undeclared && !flags.isOn("quantization"))
    return { config, fit: () => undeclared };
  const lengths = workloadsOf(recipe, settings).map(
    ({ settings: { isl = 0, osl = 0 } }) =>
      isl + (role === "prefill" ? 0 : osl),
  );
  const longest = Math.max(0, ...lengths) || undefined;
  const dpAttention = own["dp-attention"];
  return fitterOf({ flags, config, gpu, role, dpAttention, longest });
}

export function roleBudget(
  job: Deployment,
  input: RoleInput,
  shape: EngineShape,
): Budget | undefined {
  const fit = roleFitter(job, input)?.fit(shape);
  return fit instanceof Refusal ? undefined : fit?.budget;
}
