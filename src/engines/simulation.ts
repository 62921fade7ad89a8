// Settings that make an engine easier to measure, and its answers not the model's.
import type { JsonMap } from "../formats/json.js";
import type { Recipe } from "../recipe/recipe.js";
import type { RoleInput } from "./engine.js";
import { environmentOf } from "./environment.js";
import { flagOf, type Flag } from "./flags/flag.js";
import { jsonFlag } from "./flags/json-flag.js";
import { speculationKeys } from "./vllm/speculation.js";

export interface Simulation extends Pick<Flag, "path" | "focus"> {
  readonly what: "simulated acceptance" | "simulated routing";
  /** Undefined for vLLM's synthetic acceptance, which is in `speculative-config`. */
  readonly variable?: string;
}

const SGLANG_OFF = /^(?:false|0|no?)$/i;

/** Each with the values that turn it off. */
const VARIABLES: Record<string, readonly [Simulation["what"], RegExp]> = {
  VLLM_MOE_ROUTING_SIMULATION_STRATEGY: ["simulated routing", /^$/],
  SGLANG_SIMULATE_ACC_LEN: ["simulated acceptance", /^(?:-.*|[0.]*)$/],
  SGLANG_SIMULATE_UNIFORM_EXPERTS: ["simulated routing", SGLANG_OFF],
  SGLANG_SIMULATE_ROUND_ROBIN_EXPERTS: ["simulated routing", SGLANG_OFF],
};

/** vLLM refuses the last two without the first. */
const SYNTHETIC_KEY =
  /^(?:rejection.sample.method|synthetic.acceptance.(?:length|rates))$/;

export function isSynthetic(flags: readonly Flag[]): boolean {
  return speculationKeys(flags)?.rejection_sample_method === "synthetic";
}

/** `speculative-config`, with the model's own acceptance. */
export function realSpeculation(flags: readonly Flag[]): JsonMap {
  const config = Object.entries(jsonFlag(flags, "speculative-config") ?? {});
  return Object.fromEntries(config.filter(([key]) => !SYNTHETIC_KEY.test(key)));
}

export function simulationsOf(
  recipe: Recipe,
  { role, flags }: RoleInput,
): Simulation[] {
  const environment = environmentOf(recipe, [], [role]);
  const found = Object.entries(VARIABLES).flatMap(
    ([variable, [what, off]]): Simulation[] => {
      const set = environment.get(variable);
      if (!set || (set.value !== undefined && off.test(set.value))) return [];
      return [{ what, variable, path: set.path, focus: { key: true } }];
    },
  );
  const flag = flagOf(flags, "speculative-config");
  if (flag && isSynthetic(flags))
    found.push({
      what: "simulated acceptance",
      path: flag.path,
      focus: flag.focus,
    });
  return found;
}
