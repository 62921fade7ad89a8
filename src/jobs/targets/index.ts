import type { JobPlan } from "../plan/types.js";
import { kubernetes } from "./kubernetes/index.js";
import { slurm } from "./slurm/index.js";
import type { Target } from "./target.js";

/** By a job's `target`. */
export const TARGETS: Record<JobPlan["target"], Target> = { slurm, kubernetes };
