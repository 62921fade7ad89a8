import type { Code } from "../diagnostics/diagnostic.js";
import { ENGINES } from "../engines/index.js";
import { FRONT_ENDS } from "../frontends/index.js";
import { serviceCodes } from "../services/codes.js";
import { workloadCodes } from "../workloads/codes.js";
import { diffCodes } from "../diff/codes.js";
import { adoptionCodes } from "../hosts/adoption-codes.js";
import { hostCodes } from "../hosts/codes.js";
import { jobCodes } from "../jobs/codes.js";
import { importCodes } from "../jobs/import/codes.js";
import { kubernetesCodes } from "../jobs/targets/kubernetes/codes.js";
import { outputCodes } from "../output/codes.js";
import { probeCodes } from "../probe/codes.js";
import { recipeCodes } from "../recipe/codes.js";
import { reportCodes } from "../runs/codes.js";
import { modelCodes } from "../models/codes.js";

/** Every code that rigsmith reports, under the headings of the page that lists them. */
export const CODE_GROUPS: Record<string, Record<string, Code>> = {
  "Reading recipes": recipeCodes,

  Jobs: { ...jobCodes, ...serviceCodes, ...workloadCodes },

  Kubernetes: kubernetesCodes,

  ...Object.fromEntries(
    [...ENGINES, ...FRONT_ENDS].flatMap(({ codes }) =>
      Object.entries<Record<string, Code>>(codes),
    ),
  ),

  "Asking the engine": probeCodes,

  "Model configurations": modelCodes,

  Seats: hostCodes,

  "Adopting a host": adoptionCodes,

  "Importing from srt-slurm": importCodes,

  "Writing files": outputCodes,

  "Comparing plans": diffCodes,

  Reports: reportCodes,
};

export function allCodes(): Code[] {
  return Object.values(CODE_GROUPS).flatMap((group) => Object.values(group));
}
