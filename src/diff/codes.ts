import { defineCodes } from "../diagnostics/diagnostic.js";

export const diffCodes = defineCodes({
  "cannot-compare": [
    "error",
    "A folder or a git ref given to `diff` does not exist or cannot be read.",
  ],
  "bad-plan": [
    "error",
    "A `plan.json` is broken, or was written by a newer rigsmith.",
  ],
});
