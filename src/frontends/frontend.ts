// The seam between a job's engines and the one address that its clients call.
import type { Code } from "../diagnostics/diagnostic.js";
import type {
  Deployment,
  EngineProcess,
  Placement,
  Wrapper,
} from "../engines/engine.js";
import type { Flag, Releases } from "../engines/flags/index.js";
import type { Role } from "../engines/role.js";
import type { Json } from "../formats/json.js";
import type { Keys } from "../services/fields.js";
import type { Call, Library, Service } from "../services/service.js";
import type { Word } from "../services/word.js";

export type ListenAddress = "127.0.0.1" | "0.0.0.0";

/** The keys that all kinds have. */
export interface RouterSettings {
  readonly "router-version"?: string;
  readonly router: { readonly listen: ListenAddress };
}

/** A job as a front end reads it. */
export interface RoutedJob<Own = unknown> extends Deployment<
  Own & RouterSettings
> {
  /** From `router.args` and `router.extra-args`. */
  readonly routerFlags: readonly Flag[];
}

/** How a router finds the engines' pods through the API server. */
export interface Discovery {
  /** The node of the plan that stands for the router's own pod. */
  readonly node: number;
  readonly namespace: Word;
  readonly podName: Word;
  /** As `key=value`, the labels of the pods that take requests: of one role, or of all. */
  readonly selector: (role?: Role) => string[];
}

export interface PodMarks {
  readonly labels?: Readonly<Record<string, string>>;
  readonly annotations?: Readonly<Record<string, string>>;
}

/** A program's image, as its makers publish it. */
export interface Image {
  /** Undefined for a `router-version` that is no release. */
  readonly nameFor: (version: string | undefined) => string | undefined;
  /** Whether the program is its entry point, and not on its `PATH`. */
  readonly isEntryPoint?: boolean;
}

export interface Backends {
  /** Of the whole job. */
  readonly nodes: number;
  readonly processes: readonly EngineProcess[];
  /** One for each process. */
  readonly placements: readonly Placement[];
  /** The node that runs the clients. */
  readonly coordinator: number;
  /** The most requests that the job's own clients keep in flight. */
  readonly peak: number;
  /** Set on Kubernetes. */
  readonly discovery?: Discovery;
}

export interface FrontEndPlan {
  /** The engines', with whatever the front end must change in them. */
  readonly processes: readonly EngineProcess[];
  /** Its own, in the order in which they start. */
  readonly services: readonly Service[];
  /** YAML files for the job's folder, by name. */
  readonly files: Readonly<Record<string, object>>;
  /** The service that takes requests on the coordinator. */
  readonly entry: { readonly service: string; readonly port: number };
  /** The runner calls these after the first completion and after each step. Each fails where prefill was left out. */
  readonly proofs: readonly Call[];
  /** The runner repeats each until it names nothing that it lacks, once all services answer and before the first completion. */
  readonly readiness?: readonly Call[];
  /** Set where it leaves some prompts to decode on purpose, so that not every request moves KV. */
  readonly prefillsSome?: boolean;
  /** Set where an engine's probed port has its metrics, but takes no completions. */
  readonly hidesEngines?: boolean;
  /** On Kubernetes: how many pods it has, and what it reads on that of an engine. */
  readonly pods?: {
    readonly replicas: number;
    readonly marks: (process: EngineProcess) => PodMarks;
  };
  /** Lines of a Mermaid flowchart that join `client` to the roles. */
  readonly picture: readonly string[];
  /** For `router` in `plan.json`. */
  readonly record: Readonly<Record<string, Json | undefined>>;
}

export interface FrontEnd<Own> {
  /** The value of a job's `router.kind`. */
  readonly kind: string;
  /** Those that it can stand before. */
  readonly engines: readonly string[];
  readonly keys: Keys;
  /** Those of `router.args`, and the ones that the plan sets, each with what to write instead. */
  readonly flags?: {
    readonly releases: Releases;
    readonly owned: Readonly<Record<string, string>>;
  };
  /** Where a program of its own runs each engine. */
  readonly wrapper?: (engine: string, version?: string) => Wrapper | undefined;
  /** The Python with which `probe` asks that program. */
  readonly probe?: Library;
  /** Patterns of the shell's variables that a Docker container gets for it. */
  readonly variables?: readonly string[];
  /** By their headings in the manual. */
  readonly codes: Record<string, Record<string, Code>>;
  readonly lib: Library;
  /** The function of the runner that gives the version of one of its services. */
  readonly versions?: string;
  /** Those that `container.programs` can mount, each with its description. */
  readonly programs: Readonly<Record<string, string>>;
  /** For Kubernetes, by the names of its commands. */
  readonly images?: Readonly<Record<string, Image>>;
  /** Whether it spreads requests over several endpoints. */
  readonly balances: boolean;
  /** Why it cannot serve this job, as a clause. */
  readonly refusal?: (job: Deployment) => string | undefined;
  readonly plan: (job: RoutedJob<Own>, backends: Backends) => FrontEndPlan;
  readonly check?: (job: RoutedJob<Own>) => void;
}
