import { toJson } from "../../recipe/fields.js";
import {
  benchCatalogue,
  checkClosed,
  readFlags,
} from "../../engines/vllm/flags/index.js";
import type { Job } from "../load.js";
import type { RoleInput } from "../plan/roles.js";
import type { EppConfig } from "../schema/router.js";
import { checkEpp } from "./epp/index.js";
import { checkPairing } from "./pairing.js";
import { checkRole, type RoleEngine } from "./role.js";
import { checkVariables } from "./variables.js";

/** Reports what vLLM, NIXL or EPP would refuse after the queue, or get wrong without a word. */
export function checkJob(
  job: Job,
  inputs: readonly RoleInput[],
  eppConfig: EppConfig,
): void {
  const { settings } = job;
  const engines = inputs.map((input) => engineOf(job, input));
  for (const engine of engines) checkRole(engine, settings.benchmark);
  const [prefill, decode] = engines;
  if (prefill?.role === "prefill" && decode?.role === "decode") {
    checkPairing(prefill, decode, job.engineVersion);
  }
  checkClientFlags(job);
  checkClientQuotes(job);
  checkVariables(job.recipe);
  checkEpp(job, eppConfig);
}

// The client starts last, so a typo in its flags would cost a whole boot.
function checkClientFlags({ recipe, settings: { benchmark } }: Job): void {
  if (benchmark?.client !== "vllm" || !recipe.isSound(["benchmark", "client"]))
    return;
  // On the client, `false` removes a default flag of any kind.
  const given = Object.entries(benchmark.args ?? {}).filter(
    ([, value]) => toJson(value) !== false,
  );
  const settings = { ...benchmark, args: Object.fromEntries(given) };
  readFlags(recipe, ["benchmark"], settings, benchCatalogue, {});
}

// These clients have no catalogue of flags.
function checkClientQuotes({ recipe, settings }: Job): void {
  if (settings.eval) checkClosed(recipe, ["eval"], settings.eval);
  if (settings.benchmark && settings.benchmark.client !== "vllm") {
    checkClosed(recipe, ["benchmark"], settings.benchmark);
  }
}

function engineOf(
  { recipe, settings, modelConfig }: Job,
  { role, flags, demand, settings: own }: RoleInput,
): RoleEngine {
  const paths = {
    tp: [role, "tp"],
    pp: [role, "pp"],
    expertParallel: [role, "enable-expert-parallel"],
  };
  return {
    recipe,
    role,
    section: [role],
    paths,
    flags,
    hasAllFlags: recipe.isSound([role, "args"], [role, "extra-args"]),
    hasSizes: recipe.isSound(...Object.values(paths)),
    workers: own.workers,
    tp: own.tp,
    pp: own.pp,
    dp: demand?.shape.dp,
    expertParallel: own["enable-expert-parallel"],
    shape: demand?.shape,
    config: modelConfig,
    variables: Object.keys({ ...settings.env, ...own.env }),
    kvRole: own["kv-role"],
  };
}
