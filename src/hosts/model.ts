// A host as its recipe describes it, with defaults filled in. Sizes are bytes, durations seconds.
import type { TextFile } from "../recipe/decode.js";
import type { Recipe } from "../recipe/recipe.js";
import type { Path } from "../recipe/tree.js";
import type { Flag } from "../engines/flags/index.js";
import type { ModelConfig } from "../models/config.js";
import type { Gpu } from "../models/gpus.js";
import type { OwnService } from "./compose/own-service.js";
import type { ComposeStack } from "./compose/stack.js";
import type { ObservedSettings } from "./observed-schema.js";
import type { SeatSettings, StackSettings } from "./schema.js";

export interface Host {
  readonly name: string;
  readonly recipe: Recipe;
  readonly address: string | undefined;
  readonly sudo: boolean;
  readonly gpus: readonly HostGpu[];
  readonly stacks: readonly Stack[];
  /** The vLLM seats, in file order. */
  readonly seats: readonly Seat[];
  readonly neighbours: readonly Neighbour[];
  readonly observed: Observed | undefined;
}

export interface HostGpu {
  readonly index: number;
  /** Where the host file describes it. */
  readonly path: Path;
  readonly type: Gpu | undefined;
  /** Unknown in a host that was imported and not yet observed. */
  readonly memory: number | undefined;
  readonly reserved: number;
  readonly keepFree: number;
  readonly keepClear: boolean;
}

export interface Stack {
  readonly name: string;
  readonly settings: StackSettings;
  /** The user's own compose files, and the first of them. */
  readonly own: ComposeStack | undefined;
  readonly ownCompose: TextFile | undefined;
}

/** Anything that takes GPU memory. */
export interface Tenant {
  readonly name: string;
  readonly path: Path;
  readonly container: string;
  readonly gpus: readonly number[];
  readonly settings: SeatSettings;
}

export type Neighbour = Tenant;

export interface Seat extends Tenant {
  readonly stack: Stack;
  readonly service: string;
  readonly state: NonNullable<SeatSettings["state"]>;
  readonly profiles: readonly string[];
  /** False for a seat that is stopped, retired, or under a profile that is off. */
  readonly runs: boolean;
  /** That service in the user's own compose file. */
  readonly own: OwnService | undefined;
  readonly kvCacheKey: string;
  readonly utilizationKey: string;
  readonly config: ModelConfig | undefined;
  /** The `type` of its GPUs; the smallest, where they differ. */
  readonly gpu: Gpu | undefined;
  /** Of vLLM: `vllm-version`, else the image's tag. */
  readonly version: string | undefined;
}

/** Whether the host file wants it not to run. */
export function isOff(tenant: Tenant | Seat): boolean {
  return "runs" in tenant && !tenant.runs;
}

export interface SeatWithFlags extends Seat {
  /** From `args` and `extra-args`. */
  readonly flags: readonly Flag[];
}

export interface HostWithFlags extends Host {
  readonly seats: readonly SeatWithFlags[];
}

export interface Observed extends ObservedSettings {
  readonly recipe: Recipe;
}
