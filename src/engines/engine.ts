// The seam between a job and the program that runs its model.
import type { Code } from "../diagnostics/diagnostic.js";
import type { Budget } from "../models/budget.js";
import type { JsonMap } from "../formats/json.js";
import type { ModelConfig } from "../models/config.js";
import type { Gpu } from "../models/gpus.js";
import type { RecipeReader } from "../recipe/reader.js";
import type { Recipe } from "../recipe/recipe.js";
import type { Keys } from "../services/fields.js";
import type { Library, Service } from "../services/service.js";
import type { EnvironmentSettings } from "../services/variable.js";
import type { WorkloadKeys } from "../services/workload.js";
import type { Role, RoleSettings } from "./role.js";
import type { ResolvedRole } from "./shared-rules/resolved.js";
import type { Flag, FlagSpecs } from "./flags/index.js";

/** The keys of a job that every engine and front end may read. */
export interface SharedSettings extends WorkloadKeys {
  readonly engine: string;
  readonly router: { readonly kind: string };
  readonly model: { readonly name: string; readonly path?: string };
  readonly env?: EnvironmentSettings;
  readonly serve?: { readonly replicas: number };
  readonly network?: { readonly interface?: string };
  readonly timeouts: {
    readonly ready: number;
    readonly benchmark: number;
    readonly eval?: number;
  };
}

export interface RoleInput {
  readonly role: Role;
  readonly settings: RoleSettings;
  /** From `args` and `extra-args`. */
  readonly flags: readonly Flag[];
}

/** A job as it was read. `Own` are the keys that an engine or a front end brought. */
export interface Deployment<Own = unknown> {
  readonly recipe: Recipe;
  readonly settings: SharedSettings & Own;
  /** Prefill first. */
  readonly roles: readonly RoleInput[];
  /** As the recipe or a stock image's tag gives it. */
  readonly engineVersion: string | undefined;
  readonly modelConfig: ModelConfig | undefined;
  readonly gpu: Gpu | undefined;
  /** Known once the job is placed. Its programs then talk over loopback. */
  readonly isOnOneNode?: boolean;
  /** Set on Kubernetes, where each process has a pod, which is its node in the plan. */
  readonly pods?: { readonly drainSeconds: number };
}

/** Whether neither a run nor a router sends requests of its own to the engines. */
export function hasOnlyUsers({ pods, settings }: Deployment): boolean {
  return pods !== undefined && settings.router.kind === "none";
}

export interface EngineShape {
  readonly role: Role;
  readonly workers: number;
  readonly tp: number;
  readonly pp: number;
  readonly dp: number;
  readonly expertParallel: boolean;
  /** Whether its data-parallel ranks are one model that splits only attention. */
  readonly dpAttention?: boolean;
  /** Of one engine. */
  readonly gpus: number;
  /** The nodes that one engine is on. */
  readonly span: number;
  /** Set where nothing would balance requests over an endpoint on each of its nodes. */
  readonly hasOneEndpoint?: boolean;
}

/** One process's share of one engine. */
export interface Placement {
  readonly shape: EngineShape;
  readonly worker: number;
  /** Counts the engine's nodes; 0 leads. */
  readonly part: number;
  readonly node: number;
  readonly leaderNode: number;
  readonly gpus: readonly number[];
  /** Counts the processes of its node. */
  readonly slot: number;
  /** Whether its node has other processes. */
  readonly isCrowded: boolean;
}

export interface EngineProcess {
  /** Names its endpoint, unless it is headless. */
  readonly name: string;
  readonly role: Role;
  readonly worker: number;
  readonly headless: boolean;
  /** For `plan.json`. Requests go to `http`. */
  readonly ports: { readonly http: number } & Readonly<
    Record<string, number | undefined>
  >;
  readonly service: Service;
}

/** What a client must know of the engines that answer it. */
export interface ServedModel {
  /** Picks the form of a client that comes with the engine. */
  readonly engineVersion?: string;
  readonly contextLength: number | undefined;
  readonly tokenizer: string | undefined;
  readonly tokenizerMode: string | undefined;
  readonly trustsRemoteCode: boolean;
}

/** A front end's program that runs the engine in place of its own server. */
export interface Wrapper {
  /** Those that it adds to the engine's. */
  readonly flags: FlagSpecs;
  /** Those of them that the plan sets, each with what to write instead. */
  readonly owned: Readonly<Record<string, string>>;
}

export type Sizes = Pick<EngineShape, "tp" | "pp" | "dp">;

/** How an engine is made small for a rehearsal, beside `load-format: dummy`. */
export interface Rehearsing {
  /** The flag whose JSON overrides the model's `config.json`. */
  readonly configFlag: string;
  /** Variables that count the model's layers. */
  readonly layerVariables?: readonly string[];
  readonly fewestLayers?: (role: RoleInput) => number;
  /** New values for the flags that would not suit these sizes. */
  readonly flagsFor?: (
    role: RoleInput,
    sizes: Sizes,
    config: ModelConfig | undefined,
  ) => JsonMap;
}

export interface KnownReleases {
  /** For messages. */
  readonly program: string;
  /** The last one whose source the rules were read from. */
  readonly newest: string;
}

export interface Build {
  readonly version: string | undefined;
  /** The release of a stock image that runs unchanged. */
  readonly stock: string | undefined;
}

export interface Engine<Own> {
  /** The value of a job's `engine`. */
  readonly name: string;
  /** What a job gets for `router.kind` and `benchmark.client` where it names none. */
  readonly defaults: { readonly router: string; readonly client: string };
  readonly keys: Keys;
  /** The keys of a role that no other engine reads. */
  readonly roleKeys: readonly (keyof RoleSettings)[];
  /** By their headings in the manual. */
  readonly codes: Record<string, Record<string, Code>>;
  /** It must have `engine_NAME.py`, with `METRICS` and `version`, and `logs_NAME.py`, with `PATTERNS`. */
  readonly lib: Library;
  /** The Python that `probe` sends: `ask_PACKAGE.py`, with `prepare` and `resolve`. */
  readonly probe: Library;
  /** Patterns of the shell's variables that a Docker container gets for it. */
  readonly variables: readonly string[];
  readonly known: KnownReleases;
  readonly versionOf: (
    settings: Own,
    image: string | undefined,
  ) => string | undefined;
  /** Reports what cannot be read. */
  readonly readFlags: (
    reader: RecipeReader,
    recipe: Recipe,
    role: Omit<RoleInput, "flags">,
    build: Build,
    wrapper: Wrapper | undefined,
  ) => Flag[];
  /** One process for each of a role's placements, all of one command. */
  readonly plan: (
    job: Deployment<Own>,
    role: RoleInput,
    shape: EngineShape,
    placements: readonly Placement[],
  ) => EngineProcess[];
  /** The paths at which a POST turns an API server's profiler on and off. */
  readonly profiler?: { readonly start: string; readonly stop: string };
  /** What one GPU of a role holds. Undefined where that cannot be said. */
  readonly budget?: (
    job: Deployment<Own>,
    role: RoleInput,
    shape: EngineShape,
  ) => Budget | undefined;
  readonly rehearsing: Rehearsing;
  readonly servedModel: (role: RoleInput) => ServedModel;
  /** What the shared rules ask of a role, as far as the recipe shows it. */
  readonly resolve: (
    job: Deployment<Own>,
    role: RoleInput,
    shape: EngineShape,
  ) => ResolvedRole;
  /** Lays over that what the engine's own code resolved. `count` reads one of its settings. */
  readonly amend: (
    role: ResolvedRole,
    count: (setting: string) => number | undefined,
  ) => ResolvedRole;
  /** A role that does not fit its nodes has no shape, and then no role has placements. */
  readonly check: (
    job: Deployment<Own>,
    shapes: readonly EngineShape[],
    placements: readonly Placement[],
  ) => void;
}
