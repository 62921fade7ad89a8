import { recipeCodes } from "../../../recipe/codes.js";
import { flagName } from "../../../services/word.js";
import { workloadsOf } from "../../../services/workload.js";
import type {
  Deployment,
  EngineShape,
  Placement,
  RoleInput,
} from "../../engine.js";
import { checkMemory } from "../memory/check.js";
import { flagOf, type Setting } from "../../flags/index.js";
import { environmentOf } from "../instance.js";
import { roleFlags } from "../plan/command-line.js";
import { checkPairing } from "./pairing.js";
import { checkRole, type RoleEngine } from "./role.js";
import {
  checkAddresses,
  checkCacheLayouts,
  checkOwnedVariables,
} from "./variables.js";

/** Reports what vLLM or NIXL would refuse after the queue, or get wrong without a word. */
export function checkEngines(
  job: Deployment,
  shapes: readonly EngineShape[],
  placements: readonly Placement[],
): void {
  const engines = job.roles.map((input) =>
    engineOf(
      job,
      input,
      shapes.find(({ role }) => role === input.role),
    ),
  );
  for (const engine of engines) {
    checkKvRoleKey(engine);
    checkRole(engine, workloadsOf(job.recipe, job.settings));
  }
  for (const input of job.roles) {
    const shape = shapes.find(({ role }) => role === input.role);
    if (shape)
      checkMemory(job, input, shape, workloadsOf(job.recipe, job.settings));
  }
  if (placements.some(({ node }) => node > 0)) engines.forEach(checkAddresses);
  const [prefill, decode] = engines;
  if (prefill?.role === "prefill" && decode?.role === "decode") {
    checkPairing(prefill, decode, job.engineVersion);
    checkCacheLayouts(prefill, decode);
  }
  for (const shape of placements.length > 0 ? shapes : []) {
    const sharesNodes = placements.some(
      (p) => p.shape === shape && p.isCrowded,
    );
    checkOwnedVariables(job.recipe, shape, sharesNodes);
  }
}

function checkKvRoleKey({ recipe, role, kvRole, flags }: RoleEngine): void {
  if (!kvRole || !flagOf(flags, "kv-transfer-config")) return;
  recipe.report(
    recipeCodes["conflicting-keys"],
    [role, "kv-role"],
    `${role} has its own \`kv-transfer-config\`, so \`kv-role\` would do nothing`,
    "set `kv_role` in that configuration",
  );
}

function engineOf(
  { recipe, settings, modelConfig, gpu, engineVersion }: Deployment,
  { role, flags, settings: own }: RoleInput,
  shape: EngineShape | undefined,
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
    hasAllFlags: recipe.isValid([role, "args"], [role, "extra-args"]),
    hasSizes: recipe.isValid(...Object.values(paths)),
    workers: own.workers,
    tp: own.tp,
    pp: own.pp,
    dp: shape?.dp,
    expertParallel: own["enable-expert-parallel"],
    shape,
    config: modelConfig,
    gpu,
    version: engineVersion,
    environment: environmentOf(recipe, [], [role]),
    plannedFlags: shape && plannedFlags(shape, own),
    modelName: settings.model.name,
    kvRole: own["kv-role"],
  };
}

function plannedFlags(
  shape: EngineShape,
  own: RoleInput["settings"],
): Setting[] {
  return roleFlags(shape, own, "", []).map((words) => ({
    name: flagName(words),
    value: typeof words[1] === "string" ? words[1] : true,
  }));
}
