import { readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../support/project.js";

/** The pages that `test/system/walk-throughs/` and `test/engines/` follow from top to bottom. */
export const WALK_THROUGHS = [
  "docs/guides/first-benchmark.md",
  "docs/guides/slurm-sweep.md",
  "docs/guides/sharing-gpus.md",
  "docs/guides/cheapest-deployment.md",
];

/** A page of the manual. A block that starts `# recipes/...` is the `file` of that name. */
export function readPage(page: string) {
  const text = readFileSync(join(ROOT, page), "utf8");
  const blocks = [...text.matchAll(/^```(\w*)\n([^]*?)^```$/gm)].map(
    ([, language = "", body = ""]) => ({
      language,
      body,
      file: /^# (recipes\/\S+)/.exec(body)?.[1],
    }),
  );
  return { text, blocks };
}
