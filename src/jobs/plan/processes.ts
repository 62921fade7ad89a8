import { flagOf } from "../../engines/vllm/flags/index.js";
import type { Job } from "../load.js";
import { isHeadless, processFlags, roleFlags } from "./engine.js";
import {
  checkOwnedVariables,
  processEnvironment,
  roleEnvironment,
} from "./environment.js";
import type { PortedPlacement } from "./ports.js";
import type { RoleInput } from "./roles.js";
import type { EngineShape, ProcessPlan, RolePlan } from "./types.js";
import { wordText, type FlagWords } from "./word.js";

export function transfersKv({ role, settings, flags }: RoleInput): boolean {
  return (
    role !== "aggregated" ||
    settings["kv-role"] !== undefined ||
    flagOf(flags, "kv-transfer-config") !== undefined
  );
}

/** A role's processes, and all that they share. */
export function planRole(
  job: Job,
  input: RoleInput,
  shape: EngineShape,
  placements: readonly PortedPlacement[],
): { role: RolePlan; processes: ProcessPlan[] } {
  const sharesNodes = placements.some((p) => p.isCrowded);
  checkOwnedVariables(job, shape, sharesNodes);
  const environment = roleEnvironment(job, shape);
  const ownFlags = placements.map((p) => processFlags(p, p.ports, input.flags));
  const shared = commonTo(ownFlags);

  let servers = 0;
  const processes = placements.map((placement, index): ProcessPlan => {
    const { worker, part, node, gpus, ports } = placement;
    const headless = isHeadless(placement);
    return {
      name: headless
        ? `${shape.role}-${servers - 1}.${part}`
        : `${shape.role}-${servers++}`,
      role: shape.role,
      worker,
      node,
      gpus,
      headless,
      leads: part === 0,
      ports,
      flags: ownFlags[index]?.filter((flag) => !shared.has(keyOf(flag))) ?? [],
      env: processEnvironment(placement, environment.env),
    };
  });
  const { name } = job.settings.model;
  const flags = [
    ...shared.values(),
    ...roleFlags(shape, input.settings, name, input.flags),
  ];
  return { role: { ...shape, flags, ...environment }, processes };
}

function commonTo(lists: readonly FlagWords[][]): Map<string, FlagWords> {
  const common = new Map(lists[0]?.map((flag) => [keyOf(flag), flag]));
  for (const list of lists) {
    const keys = list.map(keyOf);
    for (const key of common.keys()) {
      if (!keys.includes(key)) common.delete(key);
    }
  }
  return common;
}

function keyOf(flag: FlagWords): string {
  return flag.map(wordText).join(" ");
}
