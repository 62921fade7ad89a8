// A role against its GPU.
import { grouped } from "../../../formats/plain.js";
import { Refusal } from "../../../recipe/scalars.js";
import type { Workload } from "../../../services/workload.js";
import { memoryCodes } from "../../codes.js";
import type { Deployment, EngineShape, RoleInput } from "../../engine.js";
import { flagOf } from "../../flags/flag.js";
import { cacheShortfall } from "../kv-cache.js";
import type { Estimate } from "./estimate.js";
import { roleEstimate } from "./role.js";
import { adviceFor, splitFault } from "./layouts.js";
import { verdictOf } from "./verdict.js";

export function checkMemory(
  job: Deployment,
  input: RoleInput,
  shape: EngineShape,
  workloads: readonly Workload[],
): void {
  const { recipe } = job;
  const { role, flags } = input;
  const estimate = roleEstimate(job, input, shape);
  if (estimate instanceof Refusal) {
    const message = `whether the job fits is not checked: ${estimate.reason}`;
    recipe.report(
      memoryCodes["fit-unknown"],
      ["model", "config"],
      message,
      estimate.hint,
    );
    return;
  }
  // Other checks report a layout that cannot be, and a pin that is too small.
  if (!estimate || splitFault(estimate)) return;
  const { settings, pin } = estimate.inputs;
  if (pin && cacheShortfall(settings.instance, pin)) return;

  const verdict = verdictOf(estimate);
  if (verdict.trouble) {
    const { reason, flag = "" } = verdict.trouble;
    const { path = [role], focus } = flagOf(flags, flag) ?? {};
    const [code, claim] = verdict.isSure
      ? [memoryCodes["out-of-memory"], "cannot boot"]
      : [memoryCodes["tight-memory"], "may not fit"];
    recipe.report(
      code,
      path,
      `${role} ${claim}: ${reason}`,
      adviceFor(estimate, verdict),
      focus,
    );
  }
  // Prefill lets go of a request as soon as decode has it.
  if (!verdict.fits || role === "prefill") return;
  for (const workload of workloads) checkSweep(job, shape, estimate, workload);
}

function checkSweep(
  { recipe }: Deployment,
  { role, workers, dp }: EngineShape,
  { pool, blocks, kvTokens, inputs }: Estimate,
  { path, settings }: Workload,
): void {
  const { isl, osl, concurrency } = settings;
  if (isl === undefined || osl === undefined) return;
  const tokens = Math.ceil(
    ((isl + osl) * (1 + settings["random-range-ratio"])) / 2,
  );
  const each = Math.floor((blocks - 1) / pool.blocksHeld(tokens));
  const [held, highest] = [each * workers * dp, Math.max(...concurrency)];
  // Where `max-num-seqs` is the lower limit, the queue is the recipe's own choice.
  if (highest <= held || inputs.requests <= each) return;
  const caches = workers * dp > 1 ? `${workers * dp} caches` : "a cache";
  recipe.report(
    memoryCodes["sweep-exceeds-cache"],
    [...path, "concurrency"],
    `concurrency ${grouped(highest)} does not fit: ${role} has ${caches} of ${grouped(kvTokens)} tokens, enough for ${grouped(held)} requests of ${grouped(tokens)}, and the rest would wait`,
    `sweep up to ${grouped(held)}, or give ${role} more GPUs or an fp8 \`kv-cache-dtype\``,
  );
}
