// `import srt-slurm`: writes a job for each source, and plans what it wrote.
import { realpathSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import {
  DiagnosticError,
  refuse,
  type Diagnostic,
} from "../../diagnostics/diagnostic.js";
import { DiagnosticLog } from "../../diagnostics/log.js";
import { writeProjectFile } from "../../output/write.js";
import {
  folderDisk,
  memoryDisk,
  readTextFile,
  type Disk,
} from "../../recipe/disk.js";
import { LIMITS } from "../../recipe/limits.js";
import { RecipeReader } from "../../recipe/reader.js";
import { loadJobs } from "../load.js";
import { planJobs } from "../pipeline.js";
import {
  NEW_CLUSTER_ADVICE,
  clusterText,
  findRecipe,
  openCluster,
  type Cluster,
} from "./cluster.js";
import { importCodes } from "./codes.js";
import { convertRecipe } from "./convert.js";
import { Notes } from "./notes.js";

export interface ImportOptions {
  readonly cluster: string;
  readonly force?: boolean;
  /** `keep`, or a kind of router. Default: `llm-d` for vLLM, and `keep` for SGLang. */
  readonly router?: string;
}

export interface ImportResult {
  /** Each file written, with what the user should know of it. */
  readonly written: readonly { path: string; notes: readonly string[] }[];
  /** How many of the sources became jobs. */
  readonly imported: number;
  /** Why the other sources did not. */
  readonly refusals: readonly Diagnostic[];
  /** What planning says of the jobs. */
  readonly findings: readonly Diagnostic[];
}

/** Throws a `DiagnosticError`, having written nothing, where the cluster's file has errors. */
export function importSrtSlurm(
  dir: string,
  sources: readonly string[],
  options: ImportOptions,
): ImportResult {
  const run = new Import(dir, options);
  const refusals: Diagnostic[] = [];
  for (const source of sources) {
    try {
      run.add(source);
    } catch (error) {
      if (!(error instanceof DiagnosticError)) throw error;
      refusals.push(...error.diagnostics);
    }
  }
  const { written, origins } = run;
  return { written, imported: origins.size, refusals, findings: run.plan() };
}

class Import {
  readonly written: { path: string; notes: readonly string[] }[] = [];
  /** The source of each job, by the job's path. */
  readonly origins = new Map<string, string>();
  readonly #texts = new Map<string, string>();
  readonly #dir: string;
  readonly #disk: Disk;
  readonly #force: boolean;
  readonly #context: { reader: RecipeReader; router?: string };
  #cluster: Cluster;

  constructor(dir: string, { cluster, force = false, router }: ImportOptions) {
    this.#dir = dir;
    this.#disk = folderDisk(dir);
    this.#force = force;
    this.#cluster = openCluster(this.#disk, cluster);
    const reader = new RecipeReader(this.#disk, new DiagnosticLog());
    this.#context = { reader, router };
  }

  add(source: string): void {
    const file = readTextFile(folderDisk("."), source, LIMITS.recipeBytes);
    const notes = new Notes();
    const name = jobName(source, notes);
    const cluster = this.#cluster;
    const job = convertRecipe(file, cluster, this.#context, notes);
    const path = this.#targetOf(source, name);
    if (cluster.gpusPerNode === undefined) {
      const sized = { ...cluster, gpusPerNode: job.gpusPerNode };
      this.#write(cluster.path, clusterText(sized), NEW_CLUSTER_ADVICE);
      this.#cluster = sized;
    }
    this.#write(path, job.text, notes.lines());
    this.origins.set(path, source);
  }

  /** Plans the imported jobs alone: the project's other recipes are not this command's business. */
  plan(): Diagnostic[] {
    const own = memoryDisk(this.#texts);
    const all = memoryDisk(this.#texts, this.#disk);
    const disk: Disk = {
      read: (path, maxBytes) => all.read(path, maxBytes),
      list: (folder) =>
        folder === "recipes/clusters"
          ? [basename(this.#cluster.path)]
          : (folder === "recipes/jobs" ? own : all).list(folder),
    };
    const reader = new RecipeReader(disk, new DiagnosticLog());
    if (this.origins.size === 0) return [];
    planJobs(loadJobs(reader));
    return reader.log.list();
  }

  #targetOf(source: string, name: string): string {
    const path = findRecipe(this.#disk, "jobs", name)?.path;
    if (!path) return `recipes/jobs/${name}.yaml`;
    const code = importCodes["job-exists"];
    const origin = this.origins.get(path);
    if (origin !== undefined) {
      const message = `${path} has just been imported from ${origin}`;
      refuse(code, source, message, "give this file another name");
    }
    if (!this.#force) {
      refuse(code, source, `${path} exists`, "add `--force` to replace it");
    }
    const folder = realpathSync(join(this.#dir, dirname(path)));
    if (realpathSync(source) === resolve(folder, basename(path))) {
      const hint = "move it out of recipes/jobs first";
      refuse(code, source, "the job would replace its own source", hint);
    }
    return path;
  }

  #write(path: string, text: string, notes: readonly string[]): void {
    writeProjectFile(this.#dir, path, text);
    this.#texts.set(path, text);
    this.written.push({ path, notes });
  }
}

/** The file's stem, less what a job's name cannot hold. */
function jobName(source: string, notes: Notes): string {
  const stem = basename(source).replace(/\.(?:ya?ml|json|txt)$/i, "");
  const name =
    stem
      .replace(/^\W+|[^\w.+-]+$/g, "")
      .replaceAll(/[^\w.+-]+/g, "-")
      .slice(0, 200) || "job";
  if (name !== stem) notes.add(stem, `no name for a job, so it is \`${name}\``);
  return name;
}
