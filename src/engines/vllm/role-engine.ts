// A job's role as an engine, for the checks and the memory model alike.
import { flagName } from "../../services/word.js";
import {
  hasOnlyUsers,
  type Deployment,
  type EngineShape,
  type RoleInput,
} from "../engine.js";
import type { Setting } from "../flags/flag.js";
import type { Role } from "../role.js";
import { environmentOf } from "../environment.js";
import type { Instance } from "./instance.js";
import { roleFlags } from "./plan/command-line.js";

export interface RoleEngine extends Instance {
  readonly role: Role;
  readonly workers: number;
  /** Undefined where the engines do not fit their nodes. */
  readonly shape: EngineShape | undefined;
  /** The role's own `kv-role` key. */
  readonly kvRole: string | undefined;
  readonly hasOnlyUsers: boolean;
  readonly isInPod: boolean;
}

export function engineOf(
  job: Deployment,
  { role, flags, settings: own }: RoleInput,
  shape: EngineShape | undefined,
): RoleEngine {
  const { recipe, settings, modelConfig, gpu, engineVersion } = job;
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
    hasOnlyUsers: hasOnlyUsers(job),
    isInPod: job.pods !== undefined,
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
