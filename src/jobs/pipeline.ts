import { checkJob } from "./check/index.js";
import { checkProjectSize } from "./check/sizes.js";
import type { Job } from "./load.js";
import { draftJob } from "./plan/job.js";
import { sizeJob } from "./plan/shape.js";
import type { JobPlan } from "./plan/types.js";

/** Plans each job, then reports every mistake in it. Jobs that cannot be placed are left out. */
export function planJobs(jobs: readonly Job[]): JobPlan[] {
  const sized = jobs.map(sizeJob);
  if (!checkProjectSize(sized)) return [];
  const drafts = sized.map(draftJob);
  for (const draft of drafts) checkJob(draft);
  return drafts.flatMap(({ plan }) => plan ?? []);
}
