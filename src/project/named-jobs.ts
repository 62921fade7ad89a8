// The jobs that other recipes name. Each is read apart, so that it need not be among those being generated.
import { hasErrors } from "../diagnostics/diagnostic.js";
import type { DiagnosticLog } from "../diagnostics/log.js";
import { didYouMean } from "../diagnostics/suggest.js";
import type { Job } from "../jobs/load.js";
import { planJobs } from "../jobs/pipeline.js";
import type { JobPlan } from "../jobs/plan/types.js";
import { recipeCodes } from "../recipe/codes.js";
import type { Recipe } from "../recipe/recipe.js";
import { treeAt, type Path } from "../recipe/tree.js";

export interface PlannedJob {
  readonly job: Job;
  readonly plan: JobPlan;
}

/** The jobs of the files that may hold one of this name, or of all files. */
type Load = (name?: string) => { jobs: readonly Job[]; log: DiagnosticLog };

export class NamedJobs {
  readonly #found = new Map<string, PlannedJob | "faulty" | "unknown">();
  readonly #load: Load;
  readonly #log: DiagnosticLog;

  /** A job's errors go to `log`. */
  constructor(load: Load, log: DiagnosticLog) {
    this.#load = load;
    this.#log = log;
  }

  named(name: string): PlannedJob | undefined {
    const found = this.#found.get(name) ?? this.#plan(name);
    this.#found.set(name, found);
    return typeof found === "string" ? undefined : found;
  }

  /** The job that a setting names. Undefined after a reported fault. */
  at(recipe: Recipe, path: Path): PlannedJob | undefined {
    const tree = treeAt(recipe.tree, path);
    // The schema reports a name that is no text.
    if (tree?.kind !== "scalar") return undefined;
    const found = this.named(tree.text);
    if (this.#found.get(tree.text) !== "unknown") return found;
    const names = this.#load().jobs.map((job) => job.recipe.name);
    const point = names.find((name) => name.startsWith(`${tree.text}-`));
    recipe.report(
      recipeCodes["unknown-name"],
      path,
      `there is no job \`${tree.text}\``,
      point
        ? `name one job of a matrix, such as \`${point}\``
        : (didYouMean(tree.text, names) ?? "name a job of recipes/jobs/"),
    );
    return undefined;
  }

  #plan(name: string): PlannedJob | "faulty" | "unknown" {
    const { jobs, log } = this.#load(name);
    const job = jobs.find(({ recipe }) => recipe.name === name);
    const [plan] = job ? planJobs([job]) : [];
    const errors = log.list().filter((one) => hasErrors([one]));
    for (const error of errors) this.#log.add(error);
    if (errors.length > 0) return "faulty";
    return job && plan ? { job, plan } : "unknown";
  }
}
