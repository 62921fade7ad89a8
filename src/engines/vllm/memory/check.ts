import { Refusal } from "../../../recipe/scalars.js";
import type { Deployment, EngineShape, RoleInput } from "../../engine.js";
import { checkFit, reportUnknownFit } from "../../shared-rules/memory.js";
import { cacheShortfall } from "../kv-cache.js";
import { fitOf, fitterOf } from "./fit.js";
import { roleEstimate } from "./role.js";

export function checkMemory(
  job: Deployment,
  input: RoleInput,
  shape: EngineShape,
): void {
  const estimate = roleEstimate(job, input, shape);
  if (estimate instanceof Refusal) return reportUnknownFit(job, estimate);
  if (!estimate) return;
  const { settings, pin, config } = estimate.inputs;
  // Another check reports a pin that is too small.
  if (pin && cacheShortfall(settings.instance, pin)) return;
  const fitter = fitterOf(settings.instance, config, estimate.gpu);
  checkFit(job, input, shape, fitOf(estimate), fitter);
}
