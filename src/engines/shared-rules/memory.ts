// A role against its GPU.
import { grouped } from "../../formats/plain.js";
import { adviceFor, type Fit, type Fitter } from "../../models/fit.js";
import type { Refusal } from "../../recipe/scalars.js";
import { workloadsOf, type Workload } from "../../services/workload.js";
import { memoryCodes } from "../codes.js";
import type { Deployment, EngineShape, RoleInput } from "../engine.js";
import { flagOf } from "../flags/flag.js";

export function reportUnknownFit(
  { recipe }: Deployment,
  { reason, hint }: Refusal,
): void {
  const message = `whether the job fits is not checked: ${reason}`;
  recipe.report(memoryCodes["fit-unknown"], ["model", "config"], message, hint);
}

export function checkFit(
  job: Deployment,
  { role, flags }: RoleInput,
  shape: EngineShape,
  fit: Fit,
  fitter: Fitter,
): void {
  // Other checks report a layout that cannot be.
  if (fit.splitFault) return;
  const { recipe, settings } = job;
  const { trouble, isSure, fits } = fit.verdict;
  if (trouble) {
    const { reason, flag = "", boots } = trouble;
    const { path = [role], focus } = flagOf(flags, flag) ?? {};
    const [code, claim] = isSure
      ? [memoryCodes["out-of-memory"], boots ? "cannot serve" : "cannot boot"]
      : [memoryCodes["tight-memory"], "may not fit"];
    const message = `${role} ${claim}: ${reason}`;
    recipe.report(code, path, message, adviceFor(fit, fitter), focus);
  }
  // Prefill lets go of a request as soon as decode has it.
  if (!fits || role === "prefill") return;
  for (const workload of workloadsOf(recipe, settings))
    checkSweep(job, shape, fit, workload);
}

function checkSweep(
  { recipe }: Deployment,
  { role, workers, dp }: EngineShape,
  { budget: { kvTokens }, requestsHeld, requestCap }: Fit,
  { path, settings }: Workload,
): void {
  const { isl, osl, concurrency } = settings;
  if (isl === undefined || osl === undefined) return;
  const tokens = Math.ceil(
    ((isl + osl) * (1 + settings["random-range-ratio"])) / 2,
  );
  const each = requestsHeld(tokens);
  const [held, highest] = [each * workers * dp, Math.max(...concurrency)];
  // Where the cap on requests is the lower limit, the queue is the recipe's own choice.
  if (highest <= held || requestCap <= each) return;
  const caches = workers * dp > 1 ? `${workers * dp} caches` : "a cache";
  recipe.report(
    memoryCodes["sweep-exceeds-cache"],
    [...path, "concurrency"],
    `concurrency ${grouped(highest)} does not fit: ${role} has ${caches} of ${grouped(kvTokens)} tokens, enough for ${grouped(held)} requests of ${grouped(tokens)}, and the rest would wait`,
    `sweep up to ${grouped(held)}, or give ${role} more GPUs or an fp8 \`kv-cache-dtype\``,
  );
}
