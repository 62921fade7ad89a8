// A recipe that is not written yet, through the same pipeline as any job.
import type { Job } from "../jobs/load.js";
import { memoryDisk, type Disk } from "../recipe/disk.js";
import { YAML_EXTENSION } from "../recipe/reader.js";
import { planProject, type ProjectPlan } from "./plan.js";
import { loadFrom } from "./load.js";

export interface Trial extends ProjectPlan {
  readonly loaded: readonly Job[];
}

export const jobPath = (name: string): string => `recipes/jobs/${name}.yaml`;

/** The project's other jobs and its hosts are left out, and their faults with them. */
export function tryJob(disk: Disk, name: string, text: string): Trial {
  const path = jobPath(name);
  const over = memoryDisk(new Map([[path, text]]), disk);
  const project = loadFrom(over, undefined, (file) => file === path);
  return { ...planProject(project), loaded: project.jobs };
}

/** The file of a job or a matrix of this name, whatever its ending and case. */
export function jobFileNamed(disk: Disk, name: string): string | undefined {
  const entry = disk
    .list("recipes/jobs")
    ?.find(
      (own) =>
        YAML_EXTENSION.test(own) &&
        own.replace(YAML_EXTENSION, "").toLowerCase() === name.toLowerCase(),
    );
  return entry && `recipes/jobs/${entry}`;
}
