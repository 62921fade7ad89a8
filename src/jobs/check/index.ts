import { checkWork } from "../../workloads/check/index.js";
import { checkHelpers } from "../helpers/check.js";
import type { Draft } from "../plan/types.js";
import { TARGETS } from "../targets/index.js";
import { checkResolvedRoles } from "./resolved-roles.js";
import { checkPorts } from "./ports.js";
import { checkProfiles } from "./profile.js";
import { checkSizes } from "./sizes.js";
import { checkSpeed } from "./speed.js";
import { checkEngineAndRouter } from "./engine-and-router.js";
import { checkVariables } from "./variables.js";

/** Reports all that would fail after the queue, or go wrong without a word. */
export function checkJob(draft: Draft): void {
  const { job, demands, plan } = draft;
  const { recipe } = job;
  const shapes = demands.flatMap(({ shape, obstacle }) =>
    obstacle ? [] : shape,
  );
  const placements = (plan && draft.layout?.placements) ?? [];
  checkSizes(draft);
  checkWork(job);
  TARGETS[job.target].check(draft);
  checkVariables(recipe);
  job.engine.check(job, shapes, placements);
  checkResolvedRoles(job, shapes);
  checkEngineAndRouter(job);
  checkHelpers(draft);
  if (!plan) return;
  checkPorts(recipe, plan.services);
  checkProfiles(recipe, plan);
  checkSpeed(job, plan);
}
