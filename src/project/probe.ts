import { jobSubjects, seatSubjects, type Subject } from "../probe/subjects.js";
import type { Project } from "./load.js";
import { planProject } from "./plan.js";

/** Plans and checks a project, and lists the commands of all that could be planned. */
export function subjectsOf(project: Project): Subject[] {
  const { jobs, hosts } = planProject(project);
  const plans = new Map(jobs.map((plan) => [plan.name, plan]));
  return [
    ...project.jobs.flatMap((job) => {
      const plan = plans.get(job.recipe.name);
      return plan ? jobSubjects(job, plan) : [];
    }),
    ...hosts.flatMap(seatSubjects),
  ];
}
