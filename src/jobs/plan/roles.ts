import { recipeCodes } from "../../recipe/codes.js";
import { LIMITS } from "../../recipe/limits.js";
import type { Recipe } from "../../recipe/recipe.js";
import { treeAt } from "../../recipe/tree.js";
import { grouped, listed, plural } from "../../formats/plain.js";
import {
  flagOf,
  readFlags,
  type Flag,
} from "../../engines/vllm/flags/index.js";
import { jobCodes } from "../codes.js";
import type { Job } from "../load.js";
import { ROLES, type Role, type RoleSettings } from "../schema/role.js";
import { OWNED_FLAGS } from "./engine.js";
import type { Layout } from "./placement.js";
import { engineSize, sizeRole, sizeSetting, type RoleDemand } from "./shape.js";

/** A role as its recipe describes it, before it is placed. */
export interface RoleInput {
  readonly role: Role;
  readonly settings: RoleSettings;
  /** From `args` and `extra-args`. */
  readonly flags: readonly Flag[];
  /** Undefined after a reported fault. */
  readonly demand: RoleDemand | undefined;
}

/** The job's roles, prefill first. */
export function readRoles(job: Job): RoleInput[] {
  const { recipe, gpusPerNode, catalogue } = job;
  return ROLES.flatMap((role) => {
    const settings = job.settings[role];
    if (!settings) return [];
    const given = { ...settings, args: flagsIn(recipe, role, settings) };
    const flags = readFlags(recipe, [role], given, catalogue, OWNED_FLAGS);
    if (settings["kv-role"] && flagOf(flags, "kv-transfer-config")) {
      recipe.report(
        recipeCodes["conflicting-keys"],
        [role, "kv-role"],
        `${role} has its own \`kv-transfer-config\`, so \`kv-role\` would do nothing`,
        "set `kv_role` in that configuration",
      );
    }
    const demand =
      gpusPerNode === undefined
        ? undefined
        : sizeRole(recipe, role, settings, gpusPerNode);
    return { role, settings, flags, demand };
  });
}

/** `args` without the role's own keys, which would pass as unknown flags when indented too far. */
function flagsIn(
  recipe: Recipe,
  role: Role,
  { args = {} }: RoleSettings,
): RoleSettings["args"] {
  const flags = { ...args };
  for (const key of [
    "workers",
    "spread",
    "kv-role",
    "args",
    "extra-args",
    "env",
  ]) {
    if (!(key in flags)) continue;
    delete flags[key];
    recipe.discard([role, key]);
    recipe.report(
      recipeCodes["unknown-key"],
      [role, "args", key],
      `\`${key}\` is a key of the role, not a flag of vLLM`,
      `move it to \`${role}.${key}\``,
      { key: true },
    );
  }
  return flags;
}

/** False, after a report, unless the job has prefill with decode, or aggregated alone. */
export function checkRoleSet(
  { recipe }: Job,
  roles: readonly RoleInput[],
): boolean {
  const names = roles.map(({ role }) => role);
  if (["prefill,decode", "aggregated"].includes(names.join())) return true;
  if (
    recipe.isSound(...ROLES.filter((r) => !names.includes(r)).map((r) => [r]))
  ) {
    const partner = names[0] === "prefill" ? "decode" : "prefill";
    const removed =
      names.length === 1 && treeAt(recipe.tree, [partner]) && partner;
    const given = listed(names.map((name) => `\`${name}\``)) || "no role";
    recipe.report(
      jobCodes["bad-roles"],
      removed ? [removed] : names.slice(-1),
      `the job has ${given}${names.length === 1 ? " alone" : ""}`,
      removed
        ? `\`${removed}\` without a value removes the role: give it keys, or \`{}\` for its defaults`
        : "give it both `prefill` and `decode`, or else `aggregated` alone",
    );
  }
  return false;
}

/** Warns of GPUs that no engine uses. False, after a report, for a job past the limit on nodes. */
export function checkLayout(
  { recipe }: Job,
  demands: readonly RoleDemand[],
  { nodes, placements }: Layout,
  gpusPerNode: number,
): boolean {
  const unused = ({ shape, nodes: own }: RoleDemand): number =>
    own * gpusPerNode - shape.workers * shape.gpus;
  const { shape } = demands.reduce((a, b) => (unused(b) > unused(a) ? b : a));
  if (nodes > LIMITS.nodes) {
    recipe.report(
      recipeCodes["over-limit"],
      [shape.role, "nodes"],
      `the job would have ${plural(nodes, "node")}, past the limit of ${grouped(LIMITS.nodes)}`,
      "check each role's `nodes`",
    );
    return false;
  }
  const held = nodes * gpusPerNode;
  const idle = placements.reduce((left, { gpus }) => left - gpus.length, held);
  if (idle > 0) {
    recipe.report(
      jobCodes["idle-gpus"],
      sizeSetting(recipe, shape.role),
      `${grouped(idle)} of the job's ${grouped(held)} GPUs stay idle: ${shape.role} has ${plural(shape.workers, "engine")} of ${engineSize(shape)}, on nodes of ${gpusPerNode}`,
      "change `nodes`, `workers` or the parallel sizes, set `share-nodes: true`, or add `allow: [idle-gpus]`",
    );
  }
  return true;
}
