// The seam between a job's plan and the system that runs it.
import type { FileMap } from "../../output/files.js";
import type { Draft, JobPlan } from "../plan/types.js";

/** It spells the plan's symbols, such as a node's address and a port, as that system knows them. */
export interface Target {
  /** Reports what would fail on this target alone. */
  readonly check: (draft: Draft) => void;
  /** The files of `out/jobs/<name>/`. */
  readonly render: (plan: JobPlan) => FileMap;
}
