import type { Json } from "../formats/json.js";

/**
 * A job's `plan.json`. Released keys never change their meaning; others may be added.
 * What is known only at run time is written `<node-0>`, `<interface>`, `<run>` or `${NAME}`.
 */
export interface StoredJobPlan {
  format: 1;
  name: string;
  source: string;
  /** For a job of a matrix: the matrix, and this job's value on each axis. */
  matrix?: { name: string; axes: Record<string, string> };
  cluster: string;
  model: { name: string; path: string };
  nodes: number;
  gpusPerNode: number;
  coordinator: number;
  engine: string;
  roles: {
    role: "prefill" | "decode" | "aggregated";
    workers: number;
    tp: number;
    pp: number;
    dp: number;
    expertParallel: boolean;
    /** Of all its engines together. */
    gpus: number;
    /** The variables of `env` that yield to the image or the submitting shell. */
    defaults: string[];
  }[];
  /** One for each engine process. */
  processes: {
    name: string;
    role: "prefill" | "decode" | "aggregated";
    worker: number;
    node: number;
    gpus: readonly number[];
    headless: boolean;
    ports: Partial<
      Record<
        | "http"
        | "sidecar"
        | "nixl"
        | "rpc"
        | "master"
        | "internal"
        | "bootstrap"
        | "distInit",
        number
      >
    >;
    argv: string[];
    env: Record<string, string>;
  }[];
  /** Every program that stays up, the engines too, in the order in which a node starts its own. */
  services: {
    /** Also names its log. */
    name: string;
    node: number;
    argv: string[];
    env: Record<string, string>;
    gpus: readonly number[];
    /** As `address:number`. */
    ports: string[];
    /** The URL that answers once it is ready. */
    ready?: string;
    /** The services that must be ready before it starts. */
    after: string[];
  }[];
  /** Of every program that is no engine. */
  env: Record<string, string>;
  /** The ports that a run does not move by its `PORT_OFFSET`. */
  fixedPorts?: readonly number[];
  /** The node's variables that the recipe expands, and those of them that go into a secret's place. */
  expanded: readonly string[];
  secrets: readonly string[];
  router: {
    kind: string;
    listen: string;
    // Dynamo and the native routers have these.
    version?: string;
    replicas?: number;
    affinityHeader?: string;
    requestPlane?: string;
    natsMaxPayloadMb?: number;
    // Only the kind `llm-d` has the rest.
    adminListen: string;
    ports: Record<string, number>;
    circuitBreaker: number;
    endpoints: { name: string; address: string; port: number; role: string }[];
    eppConfig: Record<string, Json | undefined>;
  };
  /** How the runner reaches the job. Each call is a function of its, and the arguments. */
  entry: {
    service: string;
    port: number;
    /** What a failure there is named after. */
    program: string;
    readiness: string[][];
    proofs: string[][];
    versions?: string;
    prefillsSome?: true;
    hidesEngines?: true;
  };
  profiler?: { start: string; stop: string };
  benchmark?: StoredBenchmark;
  /** In place of `benchmark`, in the order in which they run. */
  benchmarks?: StoredBenchmark[];
  eval?: {
    tasks: readonly string[];
    concurrency: number;
    minScore?: number;
    metric?: string;
    argv: string[];
    /** For `meta_env.json`. */
    metadata: object;
  };
  serve: boolean;
  timeoutSeconds: Record<"ready" | "benchmark" | "eval", number> & {
    stall?: number;
  };
  /** For `boot`, and for each benchmark by its `command`. Absent unless all can be estimated. */
  estimatedSeconds?: Record<string, number>;
  gpuHourPrice?: number;
  /** Empty on Kubernetes, as is `slurm`. */
  logsDir: string;
  cacheDir?: string;
  networkInterface?: string;
  /** The recipe's file. Its text is in `setup.sh`. */
  setupScript?: string;
  /** The codes that the recipe allows, each with its reason. */
  allowed?: Record<string, string>;
  /** Marks a rehearsal, whose figures are no results. */
  rehearsal?: { of: string; changes: { what: string; hides: string }[] };
  slurm: {
    timeLimitSeconds?: number;
    sbatch: Record<string, string | true>;
    srun: Record<string, string | true>;
  };
  /** On that target, each node of the plan is a pod, and `<node-N>` its address. */
  kubernetes?: {
    /** The recipe's, with their defaults. */
    settings: Readonly<Record<string, unknown>>;
    /** `pods` is a digest of the pod templates. A change in it restarts them. */
    objects: readonly {
      kind: string;
      name: string;
      replicas?: number;
      pods?: string;
    }[];
  };
  container?: {
    runtime: string;
    image: string;
    options: readonly string[];
    mounts: readonly string[];
  };
}

export interface StoredBenchmark {
  /** Only under `benchmarks`. */
  name?: string;
  client: string;
  isl?: number;
  osl?: number;
  randomRangeRatio: number;
  repeats?: number;
  chatTemplate?: boolean;
  dataset?: { path: string; format: string };
  requestRate?: number;
  sharedPrefix?: number;
  prefixes?: number;
  durationSeconds?: number;
  precision?: number;
  /** Limits in seconds, and the share of requests that must meet them all. */
  slo?: { ttft?: number; tpot?: number; e2e?: number; attainment: number };
  minCompletedShare: number;
  /** Its name in server.sh. */
  command: string;
  argv: string[];
  /** Over the job's. */
  env?: Record<string, string>;
  /** Set where each point replays every line of the trace, of which this share must complete. Its own counts are then only the least. */
  wholeTrace?: true;
  /** One for each repeat, and none under a search. */
  points: StoredPoint[];
  search?: StoredSearch;
  profile?: StoredPoint;
}

export interface StoredWords {
  /** Also names its log and its record. */
  name: string;
  result: string;
  /** Follows the benchmark's. */
  argv: readonly string[];
  env?: Record<string, string>;
}

export interface StoredPoint extends StoredWords {
  /** Absent for a rate with no cap. */
  concurrency?: number;
  /** In place of the benchmark's. */
  requestRate?: number;
  repeat?: number;
  prompts: number;
  minCompleted: number;
}

export interface StoredSearch {
  over: "concurrency" | "request-rate";
  min: number;
  max: number;
  within: number;
  /** The first load. */
  start: number;
  /** The most prompts that a client makes, where the runner can make more from them. */
  pool: number;
  leastPrompts: number;
  promptsPerConcurrency: number;
  warmupsPerConcurrency: number;
  mostWarmups?: number;
  /** Its words hold `<point.NAME>`, which the runner fills in. `concurrency` caps a rate. */
  point: StoredWords & { concurrency?: number };
}
