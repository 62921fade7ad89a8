// The library. All that it exports is kept working in every later release, so it exports little.
import { join } from "node:path";
import type * as z from "zod";
import { hasErrors, type Diagnostic } from "./diagnostics/diagnostic.js";
import { formatText } from "./diagnostics/format.js";
import type { HostPlanFile } from "./hosts/plan/types.js";
import { planFile } from "./hosts/render/plan-file.js";
import type { hostSchema } from "./hosts/schema.js";
import { storedPlan } from "./jobs/render/plan-json.js";
import type { clusterSchema } from "./jobs/schema/cluster.js";
import type { jobSchema } from "./jobs/schema/job.js";
import type { StoredJobPlan } from "./jobs/stored-plan.js";
import { compareOut } from "./output/compare.js";
import type { OutputFile } from "./output/files.js";
import { writeChanges } from "./output/write.js";
import { loadFrom, type Project as LoadedProject } from "./project/load.js";
import { planProject, type ProjectPlan } from "./project/plan.js";
import { renderProject } from "./project/render.js";
import { folderDisk, memoryDisk } from "./recipe/disk.js";
import { yamlText } from "./formats/yaml.js";

export { DiagnosticError } from "./diagnostics/diagnostic.js";
export type { Diagnostic, OutputFile };
/** The content of a job's `plan.json`. */
export type JobPlan = StoredJobPlan;
/** The content of a host's `plan.json`. */
export type HostPlan = HostPlanFile;

/** Any part of a recipe; `null` removes an inherited key. */
type Layer<Whole> = Whole extends readonly unknown[]
  ? Whole
  : Whole extends object
    ? { [Key in keyof Whole]?: Layer<Whole[Key]> | null }
    : Whole;

type WholeOrLayer<Whole> =
  Whole | (Layer<Whole> & { extends: string | string[] });

export type ClusterRecipe = WholeOrLayer<z.input<typeof clusterSchema>>;
export type JobRecipe = WholeOrLayer<z.input<typeof jobSchema>>;
export type HostRecipe = WholeOrLayer<z.input<typeof hostSchema>>;

export interface Sources {
  /** The folder that holds `recipes/`. */
  dir?: string;
  /** Recipes by name. Each is read as if it were that file in `recipes/`, in place of any that is there. */
  clusters?: Record<string, ClusterRecipe>;
  jobs?: Record<string, JobRecipe>;
  hosts?: Record<string, HostRecipe>;
}

/** Recipes, read and ready to plan. */
export interface Project {
  /** The faults of reading alone. */
  readonly diagnostics: readonly Diagnostic[];
}

export interface Plan {
  /** All errors and warnings. After an error, `jobs` and `hosts` are empty. */
  readonly diagnostics: readonly Diagnostic[];
  readonly jobs: readonly JobPlan[];
  readonly hosts: readonly HostPlan[];
}

// The public objects are handles, so that the model behind them is free to change.
const projects = new WeakMap<Project, LoadedProject>();
const plans = new WeakMap<Plan, ProjectPlan>();

/** Reads recipes from a folder, from objects, or from both. Faults become diagnostics. */
export function load({ dir, clusters, jobs, hosts }: Sources): Project {
  const files = new Map<string, string>();
  for (const [folder, recipes] of Object.entries({ clusters, jobs, hosts })) {
    for (const [name, recipe] of Object.entries(recipes ?? {})) {
      // A slash must make a bad name, and not a folder that is never read.
      const stem = name.replaceAll(/^\.|\//g, "\ufffd");
      files.set(`recipes/${folder}/${stem}.yaml`, yamlText(recipe));
    }
  }
  const loaded = loadFrom(
    memoryDisk(files, dir === undefined ? undefined : folderDisk(dir)),
  );
  const project = { diagnostics: loaded.log.list() };
  projects.set(project, loaded);
  return project;
}

/** Makes every decision and runs every check. Touches no file. */
export function plan(project: Project): Plan {
  const planned = planProject(behind(projects, project, "load"));
  const isUsable = !hasErrors(planned.diagnostics);
  const result = {
    diagnostics: planned.diagnostics,
    jobs: isUsable ? planned.jobs.map(storedPlan) : [],
    hosts: isUsable ? planned.hosts.map(planFile) : [],
  };
  plans.set(result, planned);
  return result;
}

/** The files of `out/`, by path. Throws a `DiagnosticError` for a plan with errors. */
export function render(planned: Plan): Map<string, OutputFile> {
  return renderProject(behind(plans, planned, "plan"));
}

/** Makes `dir/out` hold these files, as `generate` does. Returns the paths that were stale. */
export function write(
  dir: string,
  files: Map<string, OutputFile>,
  options: { check?: boolean } = {},
): string[] {
  const outDir = join(dir, "out");
  const changes = compareOut(outDir, files);
  if (!options.check) writeChanges(outDir, changes);
  return changes.map(({ path }) => path);
}

/** Diagnostics as the terminal shows them, without colour. */
export function formatDiagnostics(diagnostics: readonly Diagnostic[]): string {
  return formatText(diagnostics);
}

function behind<Handle extends object, Value>(
  values: WeakMap<Handle, Value>,
  handle: Handle,
  maker: string,
): Value {
  const value = values.get(handle);
  if (value === undefined)
    throw new TypeError(`expected what ${maker}() returned`);
  return value;
}
