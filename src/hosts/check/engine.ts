// A seat's flags against its GPUs, each other and its model.
import type { Recipe } from "../../recipe/recipe.js";
import { isNull, treeAt, type Path } from "../../recipe/tree.js";
import { plural } from "../../formats/plain.js";
import { checkVersion } from "../../engines/check-version.js";
import { vllm } from "../../engines/vllm/index.js";
import { environmentOf } from "../../engines/environment.js";
import type { Instance } from "../../engines/vllm/instance.js";
import { checkFlagConflicts } from "../../engines/vllm/flag-conflicts.js";
import { flagOf } from "../../engines/flags/index.js";
import { checkModelFit } from "../../engines/vllm/model-fit.js";
import { checkRules } from "../../engines/vllm/rules/index.js";
import { recipeCodes } from "../../recipe/codes.js";
import { hostCodes } from "../codes.js";
import type { SeatCommand } from "../plan/command.js";
import { FIRST_WITH_PIN, takesPin } from "../sizing-flags.js";

export function checkEngine(recipe: Recipe, command: SeatCommand): void {
  const { seat, flags } = command;
  const pathOf = (name: string): Path =>
    flagOf(flags, name)?.path ?? [...seat.path, "gpus"];
  const engine: Instance = {
    ...command.engine,
    recipe,
    section: seat.path,
    // A fault is reported at its flag, so only those of the host file are judged.
    flags,
    hasAllFlags: !seat.own && recipe.isValid(seat.path),
    hasSizes: true,
    expertParallel: flagOf(flags, "enable-expert-parallel")?.value === true,
    paths: {
      tp: pathOf("tensor-parallel-size"),
      pp: pathOf("pipeline-parallel-size"),
      expertParallel: pathOf("enable-expert-parallel"),
    },
    environment: environmentOf(recipe, seat.path),
    modelName: seat.settings.model?.name,
  };
  checkImage(recipe, command);
  checkParallelSizes(recipe, command);
  checkTakesPin(recipe, command);
  checkBlankPin(recipe, seat.path);
  if (!seat.own) {
    checkFlagConflicts(engine);
    checkRules(engine);
  }
  checkModelFit(engine);
}

function checkImage(recipe: Recipe, { seat }: SeatCommand): void {
  const { path, settings, own } = seat;
  checkVersion(recipe, {
    engine: vllm,
    image: {
      text: settings.image ?? own?.image,
      path: settings.image ? [...path, "image"] : path,
    },
    stated: { text: settings["vllm-version"], path: [...path, "vllm-version"] },
    hintFor: () =>
      "a seat runs vLLM: use an image of it, or list this server under `neighbours`",
  });
}

function checkTakesPin(recipe: Recipe, { seat }: SeatCommand): void {
  const { name, path, settings, version } = seat;
  if (!settings["kv-cache"] || takesPin(version)) return;
  recipe.report(
    hostCodes["pin-unsupported"],
    [...path, "kv-cache"],
    `seat \`${name}\` runs vLLM ${version}, which cannot pin its KV cache: --kv-cache-memory-bytes came with ${FIRST_WITH_PIN}`,
    "set a newer `image`, or remove `kv-cache` and size the seat with `gpu-memory-utilization`",
  );
}

function checkParallelSizes(recipe: Recipe, command: SeatCommand): void {
  const { name, path, gpus } = command.seat;
  const { tp, pp, dp } = command.engine;
  if (tp * pp * dp === gpus.length || gpus.length === 0) return;
  const flag = command.flags.find((given) =>
    /^(?:tensor|pipeline|data)-parallel-size$/.test(given.name),
  );
  recipe.report(
    hostCodes["seat-parallelism"],
    flag?.path ?? [...path, "gpus"],
    `seat \`${name}\` is on ${plural(gpus.length, "GPU")}, but its engine takes tp ${tp} x pp ${pp} x dp ${dp} = ${tp * pp * dp}`,
    "list as many `gpus`, or leave the tensor parallel size to the plan",
    flag?.focus,
  );
}

function checkBlankPin(recipe: Recipe, seat: Path): void {
  const path = [...seat, "kv-cache"];
  const pin = treeAt(recipe.tree, path);
  if (pin?.kind !== "scalar" || pin.text !== "" || !isNull(pin)) return;
  recipe.report(
    recipeCodes["ambiguous-value"],
    path,
    "`kv-cache` has no value, which would leave the seat's cache unpinned",
    "give it a size, or write `null` to leave it unpinned",
  );
}
