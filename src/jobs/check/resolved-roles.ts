import type { EngineShape } from "../../engines/engine.js";
import {
  checkSharedRules,
  type ResolvedRole,
} from "../../engines/shared-rules/index.js";
import { peakConcurrency } from "../../workloads/plan/work.js";
import type { Job } from "../load.js";

/** Holds a job's roles to the rules of both engines. `amend` lays what the engine itself resolved over a role. */
export function checkResolvedRoles(
  job: Job,
  shapes: readonly EngineShape[],
  amend = (role: ResolvedRole): ResolvedRole => role,
): void {
  const { recipe, engine, settings } = job;
  const roles = job.roles.flatMap((input) => {
    const shape = shapes.find(({ role }) => role === input.role);
    const hasSizes = recipe.isValid(
      ...["tp", "dp", "workers"].map((key) => [input.role, key]),
    );
    return shape && hasSizes ? amend(engine.resolve(job, input, shape)) : [];
  });
  // An evaluation's requests may queue.
  const peak = peakConcurrency({ ...settings, eval: undefined });
  checkSharedRules(job, roles, peak);
}
