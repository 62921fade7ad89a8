import { defineCodes } from "../diagnostics/diagnostic.js";

export const reportCodes = defineCodes({
  "no-results": [
    "error",
    "A folder given to `report` does not exist, or none holds a result.",
  ],
  "skipped-file": [
    "warning",
    "A JSON file among the results is cut short, unreadable or another program's.",
  ],
  "unknown-gpus": [
    "warning",
    "Neither a plan nor a result's file name says how many GPUs it used.",
  ],
});
