import { formatText } from "../../src/diagnostics/format.js";
import { hasErrors } from "../../src/diagnostics/diagnostic.js";
import { storedPlan } from "../../src/jobs/render/plan-json.js";
import { planFiles, type Files } from "./project.js";

export const JOB = {
  cluster: "c",
  model: { name: "org/model", path: "/models/m" },
  benchmark: { isl: 1024, osl: 128, concurrency: [8] },
};

export function jobFiles(job: object, cluster: object = {}): Files {
  return {
    "recipes/clusters/c.yaml": { "gpus-per-node": 4, ...cluster },
    "recipes/jobs/job.yaml": { ...JOB, ...job },
  };
}

/** The `plan.json` of each job. Throws on any error. */
export function plansOf(files: Files): any[] {
  const { diagnostics, jobs } = planFiles(files);
  if (hasErrors(diagnostics)) throw new Error(formatText(diagnostics));
  return jobs.map(storedPlan);
}

export const planOf = (job: object, cluster?: object) =>
  plansOf(jobFiles(job, cluster))[0];

/** A command line's flags by name; `true` for one without a value. */
export function flagsOf(argv: string[]) {
  const flags: Record<string, string | true> = {};
  for (const [index, word] of argv.entries()) {
    const next = argv[index + 1];
    if (!word.startsWith("--")) continue;
    flags[word.slice(2)] = next === undefined || next.startsWith("--") || next;
  }
  return flags;
}

/** The rows of a README's table of drift. */
export function driftIn(readme: string): string[] {
  const [, section = ""] = /^## Drift([^]*?)^## /m.exec(readme)!;
  return [...section.matchAll(/^\| (.*?) *\|$/gm)]
    .slice(2)
    .map(([, row]) => row!.replaceAll(/ +/g, " "));
}
