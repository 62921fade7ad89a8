import type { Code } from "../diagnostics/diagnostic.js";
import { diffCodes } from "../diff/codes.js";
import { adoptionCodes } from "../hosts/adoption-codes.js";
import { hostCodes } from "../hosts/codes.js";
import { checkCodes, eppCodes } from "../jobs/check/codes.js";
import { jobCodes } from "../jobs/codes.js";
import { importCodes } from "../jobs/import/codes.js";
import { outputCodes } from "../output/codes.js";
import { recipeCodes } from "../recipe/codes.js";
import { reportCodes } from "../runs/codes.js";
import { vllmCodes } from "../engines/vllm/codes.js";
import { engineCodes } from "../engines/vllm/engine-codes.js";
import { modelCodes } from "../models/codes.js";

/** Every code that rigsmith reports, under the headings of the page that lists them. */
export const CODE_GROUPS: Record<string, Record<string, Code>> = {
  "Reading recipes": recipeCodes,

  Jobs: jobCodes,

  "vLLM flags": vllmCodes,

  "vLLM engines": engineCodes,

  "Workload, prefill and decode": checkCodes,

  EPP: eppCodes,

  "Model configurations": modelCodes,

  Seats: hostCodes,

  "Adopting a host": adoptionCodes,

  "Importing from srt-slurm": importCodes,

  "Writing files": outputCodes,

  "Comparing plans": diffCodes,

  Reports: reportCodes,
};
