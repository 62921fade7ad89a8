import type { MatrixPoint } from "../../recipe/recipe.js";
import type { Drift } from "../../engines/drift.js";
import type { EngineShape } from "../../engines/engine.js";
import type { FrontEndPlan, ListenAddress } from "../../frontends/frontend.js";
import type { Budget } from "../../models/budget.js";
import type { Command, Library, Service } from "../../services/service.js";
import type { Variable } from "../../services/variable.js";
import type { Word } from "../../services/word.js";
import type { WorkPlan } from "../../workloads/plan/work.js";
import type { Job } from "../load.js";
import type { KubernetesPlan } from "../targets/kubernetes/plan/types.js";
import type { VariablesRead } from "./expansion.js";
import type { Layout } from "./placement.js";
import type { RoleDemand } from "./shape.js";
import type { JobTime } from "./time.js";

export interface SizedJob {
  readonly job: Job;
  /** Of the roles whose sizes could be read. */
  readonly demands: readonly RoleDemand[];
}

/** A job, planned as far as its faults allow. The checks read this. */
export interface Draft extends SizedJob {
  readonly layout?: Layout;
  readonly plan?: JobPlan;
}

/** Every decision about one job. Renderers only spell it out. */
export interface JobPlan {
  readonly name: string;
  /** The recipe's path in the project. */
  readonly source: string;
  readonly matrix?: MatrixPoint;
  readonly cluster: string;
  readonly target: Job["target"];
  readonly gpusPerNode: number;
  readonly nodes: number;
  /** The rank that takes requests and runs the steps. */
  readonly coordinator: number;
  readonly model: { readonly name: string; readonly path: string };
  readonly engine: string;
  readonly shapes: readonly EngineShape[];
  /** What one GPU of each shape holds, where that is known. */
  readonly budgets: readonly (Budget | undefined)[];
  readonly time: JobTime;
  readonly gpuHourPrice: number | undefined;
  /** The keys that the job lacks for its memory to be checked. */
  readonly lacksForMemory: readonly ("gpu" | "model.config")[];
  /** All of them, in the order in which a node starts its own. */
  readonly services: readonly Service[];
  /** The ports that stay where a run moves the others. */
  readonly fixedPorts: readonly number[];
  readonly router: FrontEndPlan & {
    readonly kind: string;
    readonly versions: string | undefined;
    readonly listen: ListenAddress;
  };
  readonly work: WorkPlan;
  readonly profiler: Job["engine"]["profiler"];
  /** The recipe's own, which every program gets. */
  readonly env: readonly Variable[];
  /** What the engine, the front end and the clients bring. */
  readonly lib: Library;
  /** The file descriptors that the peak concurrency needs. */
  readonly openFiles: number;
  /** In seconds. */
  readonly timeouts: Record<"ready" | "benchmark" | "eval" | "stall", number>;
  readonly networkInterface: string | undefined;
  readonly logsDir: Word;
  /** Undefined where the recipe names none. */
  readonly cacheDir: Word | undefined;
  readonly setup: { path: string; text: string; command: Command } | undefined;
  readonly expanded: VariablesRead;
  /** The codes that the recipe allows, each with its reason. */
  readonly allowed: Record<string, string> | undefined;
  /** Of a serving job that comes from a measured one. */
  readonly drift?: Drift;
  readonly slurm: SlurmPlan;
  readonly container: ContainerPlan | undefined;
  /** On that target, in place of the two above. */
  readonly kubernetes?: KubernetesPlan;
}

/** An option's long name and its value; `true` for a bare option. */
export type SlurmOptions = readonly (readonly [string, string | true])[];

export interface SlurmPlan {
  /** Whether the job has its nodes to itself. */
  readonly isExclusive: boolean;
  readonly timeLimitSeconds: number | undefined;
  /** The signal with which Slurm warns of the time limit, as bash names it. */
  readonly warningSignal: string | undefined;
  readonly sbatch: SlurmOptions;
  readonly srun: SlurmOptions;
}

export interface ContainerPlan {
  readonly runtime: "docker" | "pyxis" | "apptainer";
  readonly image: string;
  readonly options: readonly string[];
  /** As `source:target[:flags]`. */
  readonly mounts: readonly string[];
  /** Whether one of `mounts` already holds `model.path`. */
  readonly mountsModel: boolean;
  /** Names and patterns of the shell's variables to let in. Docker passes on only what it is told to. */
  readonly passedVariables: readonly string[];
  /** Those that the runtime reads as it creates the container. */
  readonly env: readonly Variable[];
}
