// A job's rehearsal: its recipe with one more layer, through the same pipeline as any job.
import {
  DiagnosticError,
  hasErrors,
  refuse,
  type Diagnostic,
} from "../diagnostics/diagnostic.js";
import { DiagnosticLog } from "../diagnostics/log.js";
import { jsonText } from "../formats/json.js";
import { markdownCode, markdownTable } from "../formats/markdown.js";
import { listed, plural } from "../formats/plain.js";
import { yamlText } from "../formats/yaml.js";
import { loadJobs, type Job } from "../jobs/load.js";
import { planJobs } from "../jobs/pipeline.js";
import type { JobPlan } from "../jobs/plan/types.js";
import { rehearsalOf, type Change } from "../jobs/rehearsal/changes.js";
import { TARGETS } from "../jobs/targets/index.js";
import { kubernetesCodes } from "../jobs/targets/kubernetes/codes.js";
import { storedPlan } from "../jobs/render/plan-json.js";
import { plainFile, type FileMap } from "../output/files.js";
import { recipeCodes } from "../recipe/codes.js";
import type { Disk } from "../recipe/disk.js";
import { parseYaml } from "../recipe/parse.js";
import { RecipeReader } from "../recipe/reader.js";
import { Recipe } from "../recipe/recipe.js";
import { planProject } from "./plan.js";
import { loadSelection } from "./selection.js";

const CHANGES_FILE = "changes.yaml";

export interface RehearsalOptions {
  readonly gpus?: number;
  readonly layers?: number;
}

export interface RenderedRehearsal {
  readonly job: string;
  readonly files: FileMap;
  readonly changes: readonly Change[];
  /** Those of the job itself. */
  readonly warnings: readonly Diagnostic[];
}

/** Throws a `DiagnosticError` for a job with errors: a rehearsal is for what cannot be known before. */
export function renderRehearsal(
  disk: Disk,
  name: string,
  { gpus, layers }: RehearsalOptions,
): RenderedRehearsal {
  const project = loadSelection(disk, [name], { evenBases: true });
  const { diagnostics, jobs } = planProject(project);
  if (hasErrors(diagnostics)) throw new DiagnosticError(...diagnostics);
  const plan = choose(name, jobs);
  if (plan.kubernetes) {
    refuse(
      kubernetesCodes["not-on-kubernetes"],
      plan.source,
      `\`${plan.name}\` serves on Kubernetes, and a rehearsal is a short benchmark`,
      "rehearse a job that extends it, with a Slurm or a local `cluster`",
    );
  }
  const job = project.jobs.find(
    ({ recipe }) => recipe.name === plan.name,
  ) as Job;
  const gpusPerNode = gpus ?? plan.gpusPerNode;
  const least = Math.min(plan.shapes.length, plan.gpusPerNode);
  if (gpusPerNode < least || gpusPerNode > plan.gpusPerNode) {
    const message = `\`${plan.name}\` cannot be rehearsed on ${plural(gpusPerNode, "GPU")}`;
    const hint = `each role needs one, and a node has ${plan.gpusPerNode}`;
    refuse(recipeCodes["bad-value"], plan.source, message, hint);
  }

  const { keys, changes } = rehearsalOf(job, plan, job.engine.rehearsing, {
    gpusPerNode,
    layers,
  });
  const text = `# What \`rigsmith rehearse\` laid over ${plan.source}. Editing it changes nothing.\n${yamlText(keys)}`;
  const small = planOver(disk, job, text, gpusPerNode);
  const files = TARGETS[small.target].render(small);
  const rehearsal = { of: plan.name, changes };
  files.set(
    "plan.json",
    plainFile(jsonText({ ...storedPlan(small), rehearsal })),
  );
  files.set(
    "README.md",
    plainFile(
      `${files.get("README.md")?.text}\n${changeSection(plan.name, changes)}\n`,
    ),
  );
  files.set(CHANGES_FILE, plainFile(text));
  files.set(".gitignore", plainFile("*\n"));
  return { job: plan.name, files, changes, warnings: diagnostics };
}

function choose(name: string, plans: readonly JobPlan[]): JobPlan {
  const plan =
    plans.find((one) => one.name === name) ?? (plans.length === 1 && plans[0]);
  if (plan) return plan;
  const code = recipeCodes["unknown-name"];
  const points = plans.slice(0, 6).map((one) => `\`${one.name}\``);
  return points.length === 0
    ? refuse(
        code,
        "recipes",
        `\`${name}\` is a host, and only a job can be rehearsed`,
        "look at a rollout with `apply.sh --dry-run`",
      )
    : refuse(
        code,
        "recipes",
        `\`${name}\` is a matrix of ${plans.length} jobs`,
        `name one, such as ${listed(points, "or")}`,
      );
}

function planOver(
  disk: Disk,
  { recipe }: Job,
  text: string,
  gpusPerNode: number,
): JobPlan {
  const log = new DiagnosticLog();
  const { tree } = parseYaml({ path: CHANGES_FILE, text });
  const layers = [...recipe.layers, tree];
  const small = new Recipe(
    `${recipe.name}-rehearsal`,
    recipe.file,
    layers,
    log,
    "in the rehearsal",
  );
  const jobs = loadJobs(new RecipeReader(disk, log), [small]);
  const [plan] = planJobs(jobs.map((job) => ({ ...job, gpusPerNode })));
  const errors = log.list().filter(({ severity }) => severity === "error");
  if (!plan || errors.length > 0) throw new DiagnosticError(...errors);
  return plan;
}

function changeSection(job: string, changes: readonly Change[]): string {
  return [
    "## Rehearsal",
    `This is a small version of ${markdownCode(job)}, and its figures are no results.`,
    markdownTable(
      ["It has", "So it cannot show"],
      changes.map(({ what, hides }) => [what, hides]),
    ),
  ].join("\n\n");
}
