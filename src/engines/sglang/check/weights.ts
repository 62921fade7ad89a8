// Whether a role's weights fit its GPUs. SGLang's cache and activations were never measured, and are not counted.
import { inGib } from "../../../models/budget.js";
import type { ModelConfig } from "../../../models/config.js";
import {
  FP8,
  quantizationOf,
  undeclaredFormat,
} from "../../../models/quantization.js";
import { unknownModel } from "../../../models/shape/index.js";
import { weightsOf } from "../../../models/weights.js";
import { Refusal } from "../../../recipe/scalars.js";
import { memoryCodes } from "../../codes.js";
import type { Deployment, EngineShape } from "../../engine.js";
import { spreadsExperts, tpSize } from "../plan/command-line.js";
import type { RoleFlags } from "./flags.js";

const FRACTION = "mem-fraction-static";
// SGLang's own follows from the GPU and the batch sizes, and is seldom higher.
const USUAL_FRACTION = 0.9;
const COUNTING_ERROR = 0.02;

/** Flags that move weights, or change the model. */
const UNFOLLOWED = [
  "config",
  "cpu-offload-gb",
  "offload-group-size",
  "json-model-override-args",
];

/** Bytes on the fullest GPU. Under data-parallel attention, flags and back ends decide what each rank copies. */
type Weights = Record<"least" | "most", number>;

export function checkWeights(
  { recipe, settings, modelConfig: config, gpu }: Deployment,
  flags: RoleFlags,
  shape: EngineShape,
): void {
  if (!config || !gpu) return;
  const weights =
    doubtOf(settings.model.name, config, flags) ?? weigh(config, flags, shape);
  if (weights instanceof Refusal) {
    const message = `whether the job fits is not checked: ${weights.reason}`;
    recipe.report(
      memoryCodes["fit-unknown"],
      ["model", "config"],
      message,
      weights.hint,
    );
    return;
  }
  const given = Number(flags.text(FRACTION)) || undefined;
  const room = gpu.capacity * (given ?? USUAL_FRACTION);
  if (weights.most <= room) return;

  const isSure =
    weights.least * (1 - COUNTING_ERROR) > (given ? room : gpu.capacity);
  const taken = isSure
    ? `at least ${inGib(weights.least)}`
    : `up to ${inGib(weights.most)}`;
  const limit = given
    ? `a \`${FRACTION}\` of ${given} gives ${inGib(room)} of one ${gpu.name} to them and the cache`
    : `one ${gpu.name} has ${inGib(gpu.capacity)} for them, the cache and activations`;
  const isFlagAtFault = given && weights.most < gpu.capacity * USUAL_FRACTION;
  flags.report(
    isFlagAtFault ? FRACTION : "",
    memoryCodes[isSure ? "out-of-memory" : "tight-memory"],
    `${flags.role} ${isSure ? "cannot boot" : "may not fit"}: the weights take ${taken} of each GPU, and ${limit}`,
    isFlagAtFault
      ? "raise it"
      : `give each engine ${shape.gpus * 2 ** Math.ceil(Math.log2(weights.most / room))} GPUs or more`,
  );
}

function doubtOf(
  name: string,
  config: ModelConfig,
  flags: RoleFlags,
): Refusal | undefined {
  const unfollowed = UNFOLLOWED.find(
    (flag) => !/^(?:0|-1)$/.test(flags.text(flag) ?? "0"),
  );
  if (unfollowed)
    return unknownModel(
      `rigsmith does not follow what \`--${unfollowed}\` does to memory`,
    );
  const method = flags.text("quantization");
  if (method === undefined) return undeclaredFormat(name, config);
  return method === "fp8" || quantizationOf(config)
    ? undefined
    : unknownModel(
        `\`--quantization\` is \`${method}\`, but the model's configuration has no \`quantization_config\``,
      );
}

function weigh(
  config: ModelConfig,
  flags: RoleFlags,
  shape: EngineShape,
): Weights | Refusal {
  const sharding = {
    pp: shape.pp,
    expertParallel: spreadsExperts(shape),
    quantizeTo: flags.isOn("quantization") ? FP8 : undefined,
  };
  const size = tpSize(shape);
  const split = weightsOf(config, {
    ...sharding,
    tp: size,
    dp: 1,
    tower: "none",
  });
  const copied = weightsOf(config, {
    ...sharding,
    tp: shape.tp,
    dp: size / shape.tp,
  });
  if (split instanceof Refusal) return split;
  if (copied instanceof Refusal) return copied;
  return {
    // The stages may be cut elsewhere, but one of them has at least their mean.
    least:
      split.reduce((sum, stage) => sum + stage.parameterBytes, 0) / shape.pp,
    most: Math.max(...copied.map((stage) => stage.bytes)),
  };
}
