import { defineCodes } from "../diagnostics/diagnostic.js";

export const serviceCodes = defineCodes({
  "owned-setting": [
    "error",
    "A variable, a Slurm option, or a flag of the client or the router is one that the plan decides.",
  ],
});
