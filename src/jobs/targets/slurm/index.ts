// Slurm, and the local run: both start the bash supervisor on each node.
import type { Target } from "../target.js";
import { checkAllocation, checkGpuRequest, checkSlurm } from "./check.js";
import { renderJob } from "./render/index.js";

export const slurm: Target = {
  check({ job, layout, plan }) {
    checkSlurm(job);
    if (!plan || !layout) return;
    checkGpuRequest(job, layout.placements);
    checkAllocation(job, layout.placements);
  },
  render: renderJob,
};
