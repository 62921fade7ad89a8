// The seam between a job's engines and the one address that its clients call.
import type { Code } from "../diagnostics/diagnostic.js";
import type {
  Deployment,
  EngineProcess,
  RoleInput,
} from "../engines/engine.js";
import type { Json } from "../formats/json.js";
import type { Keys } from "../services/fields.js";
import type { Call, Service } from "../services/service.js";

export type ListenAddress = "127.0.0.1" | "0.0.0.0";

/** The keys under `router` that all kinds have. */
export interface RouterSettings {
  readonly router: { readonly listen: ListenAddress };
}

export interface Backends {
  readonly processes: readonly EngineProcess[];
  /** The node that runs the clients. */
  readonly coordinator: number;
  /** The most requests that the job's own clients keep in flight. */
  readonly peak: number;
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
  /** Run after the first completion and after each step. Each fails where prefill was left out. */
  readonly proofs: readonly Call[];
  /** Each is repeated on the coordinator until it passes, once all services answer and before the first completion. */
  readonly readiness?: readonly Call[];
  /** Set where it leaves some prompts to decode on purpose, so that not every request moves KV. */
  readonly prefillsSome?: boolean;
  /** Set where an engine's probed port has its metrics, but takes no completions. */
  readonly hidesEngines?: boolean;
  /** Lines of a Mermaid flowchart that join `client` to the roles. */
  readonly picture: readonly string[];
  /** For `router` in `plan.json`. */
  readonly record: Readonly<Record<string, Json | undefined>>;
}

export interface FrontEnd<Own> {
  /** The value of a job's `router.kind`. */
  readonly kind: string;
  readonly keys: Keys;
  /** By their headings in the manual. */
  readonly codes: Record<string, Record<string, Code>>;
  /** The functions that its commands and proofs call on a node. `COMMAND::version ADDRESS LOG` prints a version for the record. */
  readonly bash: string;
  /** Those that `container.programs` can mount, each with its description. */
  readonly programs: Readonly<Record<string, string>>;
  /** Whether it deals requests over several endpoints. */
  readonly balances: boolean;
  /** Why it cannot serve these roles, as a clause. */
  readonly refusal?: (roles: readonly RoleInput[]) => string | undefined;
  readonly plan: (
    job: Deployment<Own & RouterSettings>,
    backends: Backends,
  ) => FrontEndPlan;
  readonly check?: (job: Deployment<Own & RouterSettings>) => void;
}
