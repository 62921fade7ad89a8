// The seam between a job's plan and the system that runs it.
import type { Discovery } from "../../frontends/frontend.js";
import type { FileMap } from "../../output/files.js";
import type { Job } from "../load.js";
import type { Layout } from "../plan/placement.js";
import type { RoleDemand } from "../plan/shape.js";
import type { Draft, JobPlan } from "../plan/types.js";

/** It spells the plan's symbols, such as a node's address and a port, as that system knows them. */
export interface Target {
  readonly place: (
    job: Job,
    demands: readonly RoleDemand[],
    gpusPerNode: number,
  ) => Layout;
  /** Where a router must find the engines, since no plan can name their addresses. */
  readonly discovery?: (job: Job, layout: Layout) => Discovery;
  /** Adds its own decisions to a plan. */
  readonly complete?: (job: Job, plan: JobPlan) => JobPlan;
  /** Reports what would fail on this target alone. */
  readonly check: (draft: Draft) => void;
  /** The files of `out/jobs/<name>/`. */
  readonly render: (plan: JobPlan) => FileMap;
}
