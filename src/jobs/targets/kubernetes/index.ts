// Kubernetes: plain objects, which the cluster supervises.
import type { Target } from "../target.js";
import { checkKubernetes } from "./check.js";
import { planKubernetes } from "./plan/index.js";
import { discoveryOf, placePods } from "./plan/placement.js";
import { renderJob } from "./render.js";

export const kubernetes: Target = {
  place: placePods,
  discovery: discoveryOf,
  complete: (job, plan) => ({ ...plan, kubernetes: planKubernetes(job, plan) }),
  check: checkKubernetes,
  render: renderJob,
};
