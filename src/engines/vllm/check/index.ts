import { recipeCodes } from "../../../recipe/codes.js";
import { workloadsOf } from "../../../services/workload.js";
import type { Deployment, EngineShape, Placement } from "../../engine.js";
import { checkMemory } from "../memory/check.js";
import { flagOf } from "../../flags/index.js";
import { engineOf, type RoleEngine } from "../role-engine.js";
import { checkPairing } from "./pairing.js";
import { checkRole } from "./role.js";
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
    if (shape) checkMemory(job, input, shape);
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
