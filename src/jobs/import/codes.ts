import { defineCodes } from "../../diagnostics/diagnostic.js";

export const importCodes = defineCodes({
  "not-importable": [
    "error",
    "A file is not an srt-slurm recipe with vLLM or SGLang workers, holds a secret inside other text, or its engine cannot have the router that is asked for.",
  ],
  "wrong-node-size": [
    "error",
    "An srt-slurm recipe is for nodes of another size than its cluster's.",
  ],
  "job-exists": [
    "error",
    "`import srt-slurm` would replace a file without `--force`, or one that it needs.",
  ],
});
