// Slurm, and the local run: both start the bash supervisor on each node.
import { checkContainer } from "../../check/container.js";
import { placeEngines } from "../../plan/placement.js";
import type { Target } from "../target.js";
import { checkAllocation, checkGpuRequest, checkSlurm } from "./check.js";
import { renderJob } from "./render/index.js";

export const slurm: Target = {
  place: ({ settings }, demands, gpusPerNode) =>
    placeEngines(demands, gpusPerNode, settings["share-nodes"]),
  check({ job, layout, plan }) {
    checkSlurm(job);
    checkContainer(job);
    if (!plan || !layout) return;
    checkGpuRequest(job, layout.placements);
    checkAllocation(job, layout.placements);
  },
  render: renderJob,
};
