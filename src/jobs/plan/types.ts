import type { Role } from "../schema/role.js";
import type { EppConfig } from "../schema/router.js";
import type { FlagWords, Word } from "./word.js";

/** Every decision about one job. Renderers only spell it out. */
export interface JobPlan {
  readonly name: string;
  /** The recipe's path in the project. */
  readonly source: string;
  readonly cluster: string;
  readonly gpusPerNode: number;
  readonly nodes: number;
  /** The rank that runs EPP, Envoy and the clients. */
  readonly coordinator: number;
  readonly model: { readonly name: string; readonly path: string };
  readonly roles: readonly RolePlan[];
  readonly processes: readonly ProcessPlan[];
  /** For every program that is no engine. */
  readonly env: readonly Variable[];
  readonly router: RouterPlan;
  readonly benchmark: BenchmarkPlan | undefined;
  readonly eval: EvalPlan | undefined;
  readonly serve: boolean;
  /** What the benchmark and the evaluation are told, beside `env`. */
  readonly clientEnv: readonly Variable[];
  /** Set where the clients are functions of InferenceX's library. */
  readonly inferencexDir: string | undefined;
  /** In seconds. */
  readonly timeouts: Record<"ready" | "benchmark" | "eval", number>;
  readonly networkInterface: string | undefined;
  readonly logsDir: Word;
  readonly setupScript: { path: string; text: string } | undefined;
  readonly slurm: SlurmPlan;
  readonly container: ContainerPlan | undefined;
}

export interface EngineShape {
  readonly role: Role;
  readonly workers: number;
  readonly tp: number;
  readonly pp: number;
  readonly dp: number;
  readonly expertParallel: boolean;
  /** Of one engine. */
  readonly gpus: number;
  /** The nodes that one engine is on. */
  readonly span: number;
}

export interface RolePlan extends EngineShape {
  /** Those that all of the role's processes share. */
  readonly flags: readonly FlagWords[];
  readonly env: readonly Variable[];
  /** Whether to clear `NVSHMEM_HCA_LIST`: always, or if the node has a PE mapping. */
  readonly clearHcaList: "never" | "always" | "if-mapped";
}

export interface Variable {
  readonly name: string;
  readonly value: Word;
  /** Whether a value from the image or the submitting shell wins. */
  readonly isDefault: boolean;
}

/** One `vllm serve` process's share of one engine. */
export interface Placement {
  readonly shape: EngineShape;
  readonly worker: number;
  /** Counts the engine's nodes; 0 leads. */
  readonly part: number;
  readonly node: number;
  readonly leaderNode: number;
  readonly gpus: readonly number[];
}

export interface ProcessPorts {
  readonly http: number;
  readonly sidecar: number | undefined;
  readonly nixl: number | undefined;
  readonly rpc: number | undefined;
  readonly master: number | undefined;
  readonly internal: number | undefined;
}

export interface ProcessPlan {
  /** Names its log and, unless it is headless, its endpoint. */
  readonly name: string;
  readonly role: Role;
  readonly worker: number;
  readonly node: number;
  readonly gpus: readonly number[];
  readonly headless: boolean;
  /** Whether the rest of its engine joins it. */
  readonly leads: boolean;
  readonly ports: ProcessPorts;
  /** Its own, beside its role's. */
  readonly flags: readonly FlagWords[];
  readonly env: readonly Variable[];
}

export interface Endpoint {
  readonly name: string;
  readonly node: number;
  readonly port: number;
  readonly role: Role;
}

export interface RouterPlan {
  readonly namespace: string;
  readonly endpoints: readonly Endpoint[];
  /** The value of `llm-d.ai/role` for each role's endpoints. */
  readonly roleLabels: Record<Role, string>;
  readonly eppConfig: EppConfig;
  readonly eppArgv: readonly string[];
  readonly envoyArgv: readonly string[];
  /** The flag that tells a sidecar its engine's port. */
  readonly sidecarEngineFlag: "--vllm-port" | "--model-server-port";
  /** The headers that name a host for a sidecar to call. */
  readonly sidecarHeaders: readonly string[];
  /** Without the two ports, which are each sidecar's own. Undefined in a job without sidecars. */
  readonly sidecarFlags: readonly string[] | undefined;
  readonly listen: string;
  readonly adminListen: string;
  readonly ports: Record<
    "envoy" | "envoyAdmin" | "epp" | "eppHealth" | "eppMetrics",
    number
  >;
  readonly circuitBreaker: number;
  /** The file descriptors that the peak concurrency needs. */
  readonly openFiles: number;
  /** How many requests must go through prefill for the run to count. */
  readonly disaggregates: "all" | "some" | "none";
}

export interface BenchmarkPlan {
  readonly client: "vllm" | "inferencex" | "command";
  readonly isl: number;
  readonly osl: number;
  readonly randomRangeRatio: number;
  /** The program and the flags that all points share. */
  readonly command: readonly FlagWords[];
  readonly points: readonly PointPlan[];
}

export interface PointPlan {
  readonly concurrency: number;
  readonly prompts: number;
  readonly minCompleted: number;
  /** The result's file name. */
  readonly result: string;
  /** Follows the shared command. */
  readonly flags: readonly string[];
}

export interface EvalPlan {
  readonly tasks: readonly string[];
  readonly concurrency: number;
  readonly command: readonly FlagWords[];
  /** The content of `meta_env.json`. */
  readonly metadata: Record<string, string | number | boolean>;
}

/** An option's long name and its value; `true` for a bare option. */
export type SlurmOptions = readonly (readonly [string, string | true])[];

export interface SlurmPlan {
  /** Whether the job has its nodes to itself. */
  readonly isExclusive: boolean;
  readonly timeLimitSeconds: number | undefined;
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
  /** Variables of the node that the recipe reads. Docker passes on only what it is told to. */
  readonly passedVariables: readonly string[];
}
