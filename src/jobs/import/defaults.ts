// What the plan gives an imported job's engines that its source did not.
import { tuningVariables } from "../../engines/vllm/plan/environment.js";
import type { Notes } from "./notes.js";
import type { EngineName } from "./source.js";
import type { Engines } from "./topology.js";

const OTHERS = "rigsmith adds its defaults, which the job's plan.json shows";

/** Names those that can change a measurement. `envs` has one map for each of `engines`. */
export function noteDefaults(
  engines: readonly Engines[],
  envs: readonly ReadonlyMap<string, unknown>[],
  engine: EngineName,
  notes: Notes,
): void {
  for (const [index, { shape, flags }] of engines.entries()) {
    if (engine === "sglang" && !flags.has("enable-metrics"))
      notes.add("enable-metrics", "turned on, since the job reads them");
    for (const name of engine === "vllm" ? tuningVariables(shape) : []) {
      if (envs[index]?.has(name)) continue;
      notes.add(
        name,
        "given rigsmith's default where the source has no value: `null` in `env` leaves one unset",
      );
    }
  }
  notes.add("args", OTHERS);
  notes.add("env", OTHERS);
}
