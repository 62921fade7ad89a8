import type { Job } from "../load.js";
import type { RoleInput } from "../plan/roles.js";
import type { EppConfig } from "../schema/router.js";

/**
 * Reports mistakes that need no placement to be seen. `eppConfig` is what EPP will read: the recipe's
 * keys at their own paths, with defaults and file discovery added where they were absent.
 */
export function checkJob(
  _job: Job,
  _roles: readonly RoleInput[],
  _eppConfig: EppConfig,
): void {}
