// A role in the terms that engines share. `validate` fills it from the recipe, and `probe` from the engine.
import type { Code } from "../../diagnostics/diagnostic.js";
import type { EngineShape } from "../engine.js";
import type { Role } from "../role.js";

/** A number, and the flag or variable that sets it. */
export interface Limit {
  readonly at: string;
  readonly value: number;
}

/** What is undefined is not known, and is not judged. */
export interface ResolvedRole {
  /** Its `tp` is that of attention. */
  readonly shape: EngineShape;
  /** Such as `SGLang 0.5.16`, where the job runs another release than its limits were read in. */
  readonly readIn?: string | undefined;
  /** The tokens in a page of KV. */
  readonly pageSize?: Limit | undefined;
  readonly requestCap?: RequestCap | undefined;
  readonly transport?: Transport | undefined;
  readonly dispatch?: Dispatch | undefined;
  /** Set where the engine sizes DeepEP's buffer by a batch, and leaves NVSHMEM's queue to the user. */
  readonly queue?:
    { readonly tokens: Limit; readonly depth: Limit } | undefined;
}

export interface RequestCap extends Limit {
  /** The data-parallel ranks that divide it among them. 1 where each has all of it. */
  readonly sharedBy: number;
}

/** What moves KV between prefill and decode. */
export interface Transport {
  /** For messages. Roles with different ones are not compared. */
  readonly name: string;
  /** Whether decode's page may be a multiple of prefill's: always, only on some models and layouts, or never. */
  readonly largerPages: "yes" | "maybe" | "no";
  /** The part of the model's cache that cannot be cut for another tp. */
  readonly unsliced?: string | undefined;
}

/** A low-latency all-to-all of experts. Its counts are those of one data-parallel rank. */
export interface Dispatch {
  readonly name: string;
  /** The tokens that a GPU may send in a step. */
  readonly limit: Limit;
  /** The tokens of prompts in a step, where those take this dispatch too. */
  readonly chunk?: Limit | undefined;
  /** The requests in the largest CUDA graph. */
  readonly graph?: Limit | undefined;
  /** Of a request in a decode step. */
  readonly tokensEach: number;
  /** Set where memory may hold fewer requests than the graph has. */
  readonly isGraphDoubtful?: boolean;
}

/** What the job's benchmarks ask of its engines. */
export interface Load {
  /** The concurrencies that are listed. */
  readonly points: readonly number[];
  /** The highest that a list or a search may reach. */
  readonly peak: number;
  /** Undefined where a workload does not say. */
  readonly longestPrompt: number | undefined;
}

export interface Finding {
  readonly code: Code;
  /** Of two, the one whose setting was made last is blamed. */
  readonly roles: readonly Role[];
  /** A flag, a variable or a role's key. */
  readonly at: string;
  readonly message: string;
  readonly hint: string;
}

export function doubted(code: Code, isDoubtful = true): Code {
  return isDoubtful ? { ...code, severity: "warning" } : code;
}

/** Another release may have lifted a limit, so there it is a warning. */
export function inRelease({ readIn }: ResolvedRole, found: Finding): Finding {
  if (!readIn) return found;
  const message = `${found.message} (so in ${readIn})`;
  return { ...found, code: doubted(found.code), message };
}
