// What a seat asks of vLLM, apart from memory.
import type { Recipe } from "../../recipe/recipe.js";
import type { Path } from "../../recipe/tree.js";
import { plural } from "../../formats/plain.js";
import type { Engine } from "../../engines/vllm/engine.js";
import { checkFlagConflicts } from "../../engines/vllm/flag-conflicts.js";
import {
  flagOf,
  readFlags,
  type Catalogues,
  type Flag,
} from "../../engines/vllm/flags/index.js";
import { readVllmSize } from "../../engines/vllm/flags/numbers.js";
import { checkModelFit } from "../../engines/vllm/model-fit.js";
import { imageVersion } from "../../engines/version.js";
import { hostCodes } from "../codes.js";
import type { Seat } from "../model.js";
import { KV_FLAG, UTILIZATION_FLAG } from "../sizing-flags.js";

const OWNED_FLAGS = {
  [KV_FLAG]: "use the seat's `kv-cache`",
  "num-gpu-blocks-override": "use the seat's `kv-cache`",
  [UTILIZATION_FLAG]: "use the seat's own `gpu-memory-utilization` key",
  model: "use the seat's `model`",
  port: "use the seat's `port`",
  host: "use the seat's `bind`",
  headless: "remove it: a seat serves requests itself",
};

export interface SeatCommand {
  readonly seat: Seat;
  readonly version: string | undefined;
  /** From `args` and `extra-args`. */
  readonly flags: readonly Flag[];
  readonly port: number | undefined;
  readonly tp: number;
  readonly pp: number;
  /** Where it is a stated number. */
  readonly maxModelLen: number | undefined;
  /** A flag's value in the host file, else in the user's compose file. "" where it is set but unknown. */
  readonly valueOf: (flag: string) => string | undefined;
}

export function readCommand(
  recipe: Recipe,
  seat: Seat,
  catalogues: Catalogues,
): SeatCommand {
  const { path, settings, own } = seat;
  const version =
    settings["vllm-version"] ?? imageVersion(settings.image ?? own?.image);
  const catalogue = catalogues.for(version);
  const flags = readFlags(recipe, path, settings, catalogue, OWNED_FLAGS);
  const valueOf = (name: string): string | undefined => {
    const flag = flagOf(flags, name);
    if (flag) return flag.refused ? "" : String(flag.value);
    return own?.vllm?.flags.get(name)?.text;
  };
  const length = readVllmSize(valueOf("max-model-len") ?? "");
  const command = {
    seat,
    version,
    flags,
    port: settings.port ?? own?.port,
    ...parallelSizes(recipe, seat, flags, valueOf),
    maxModelLen: length !== undefined && length > 0 ? length : undefined,
    valueOf,
  };
  checkEngine(recipe, command);
  return command;
}

/** Tensor parallelism takes the GPUs that the other sizes leave. */
function parallelSizes(
  recipe: Recipe,
  { name, path, gpus }: Seat,
  flags: readonly Flag[],
  valueOf: SeatCommand["valueOf"],
): { tp: number; pp: number } {
  const names = ["tensor", "pipeline", "data"].map((k) => `${k}-parallel-size`);
  const [asked, pp = 1, dp = 1] = names.map(
    (flag) => Number(valueOf(flag)) || undefined,
  );
  const tp = asked ?? Math.max(1, Math.floor(gpus.length / (pp * dp)));
  if (tp * pp * dp !== gpus.length && gpus.length > 0) {
    const flag = flags.find((given) => names.includes(given.name));
    recipe.report(
      hostCodes["seat-parallelism"],
      flag?.path ?? [...path, "gpus"],
      `seat \`${name}\` is on ${plural(gpus.length, "GPU")}, but its engine takes tp ${tp} x pp ${pp} x dp ${dp} = ${tp * pp * dp}`,
      "list as many `gpus`, or leave the tensor parallel size to the plan",
      flag?.focus,
    );
  }
  return { tp, pp };
}

function checkEngine(recipe: Recipe, command: SeatCommand): void {
  const { seat, flags, tp, pp, valueOf } = command;
  const pathOf = (name: string): Path =>
    flagOf(flags, name)?.path ?? [...seat.path, "gpus"];
  const engine: Engine = {
    recipe,
    section: seat.path,
    flags,
    // The user's own compose file may set more.
    hasAllFlags: !seat.own && recipe.isSound(seat.path),
    hasSizes: true,
    tp,
    pp,
    dp: Number(valueOf("data-parallel-size")) || 1,
    expertParallel: flagOf(flags, "enable-expert-parallel")?.value === true,
    paths: {
      tp: pathOf("tensor-parallel-size"),
      pp: pathOf("pipeline-parallel-size"),
      expertParallel: pathOf("enable-expert-parallel"),
    },
    config: seat.config,
    variables: Object.keys(seat.settings.env ?? {}),
  };
  if (!seat.own) checkFlagConflicts(engine);
  checkModelFit(engine);
}
