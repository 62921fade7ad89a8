import type { Diagnostic } from "../diagnostics/diagnostic.js";
import { checkHostPlan } from "../hosts/check/host.js";
import { planHost, type HostPlan } from "../hosts/plan/host.js";
import { planJobs } from "../jobs/pipeline.js";
import type { JobPlan } from "../jobs/plan/types.js";
import { hostDrift, jobDrift } from "./drift.js";
import type { Project } from "./load.js";

export interface ProjectPlan {
  /** Of loading and planning together. With an error among them, the plans are not to be used. */
  readonly diagnostics: readonly Diagnostic[];
  readonly jobs: readonly JobPlan[];
  readonly hosts: readonly HostPlan[];
}

export function planProject(project: Project): ProjectPlan {
  const { named } = project;
  const loaded = new Map(project.jobs.map((job) => [job.recipe.name, job]));
  const jobs = planJobs(project.jobs).map((plan) => {
    const job = loaded.get(plan.name);
    const drift = job && jobDrift({ job, plan }, named);
    return drift ? { ...plan, drift } : plan;
  });
  const hosts = project.hosts
    .map(planHost)
    .map((plan) => ({ ...plan, drift: hostDrift(plan, named) }));
  hosts.forEach(checkHostPlan);
  return { diagnostics: project.log.list(), jobs, hosts };
}
