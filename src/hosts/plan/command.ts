// What a seat asks of vLLM, apart from memory.
import { environmentOf } from "../../engines/environment.js";
import type { Recipe } from "../../recipe/recipe.js";
import { type EngineSettings } from "../../engines/vllm/instance.js";
import {
  flagOf,
  readTokenCount,
  type Flag,
  type Setting,
} from "../../engines/flags/index.js";
import type { Seat, SeatWithFlags } from "../model.js";

export interface SeatCommand {
  readonly seat: Seat;
  /** From `args` and `extra-args`. */
  readonly flags: readonly Flag[];
  /** With each flag from the host file, else from the user's compose file. */
  readonly engine: EngineSettings & { readonly dp: number };
  readonly port: number | undefined;
  /** Where it is a stated number. */
  readonly maxModelLen: number | undefined;
}

export function commandOf(recipe: Recipe, seat: SeatWithFlags): SeatCommand {
  const { path, settings, own, flags, config, gpu, version } = seat;
  const composed = [...(own?.vllm?.flags ?? [])]
    .filter(([name]) => !flagOf(flags, name))
    .map(([name, { text }]): Setting => ({
      name,
      value: text,
      refused: !text,
    }));
  const all = [...flags, ...composed];
  const count = (name: string): number | undefined =>
    readTokenCount(flagOf(all, name)) || undefined;
  const pp = count("pipeline-parallel-size") ?? 1;
  const dp = count("data-parallel-size") ?? 1;
  // Tensor parallelism takes the GPUs that the other sizes leave.
  const tp =
    count("tensor-parallel-size") ??
    Math.max(1, Math.floor(seat.gpus.length / (pp * dp)));
  const hasAllFlags = recipe.isValid(
    [...path, "args"],
    [...path, "extra-args"],
  );
  return {
    seat,
    flags,
    engine: {
      flags: all,
      hasAllFlags,
      tp,
      pp,
      dp,
      config,
      gpu,
      version,
      environment: environmentOf(recipe, path),
    },
    port: settings.port ?? own?.port,
    maxModelLen: count("max-model-len"),
  };
}
