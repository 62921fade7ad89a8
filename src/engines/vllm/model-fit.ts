// An engine's settings against its model's `config.json`.
import { isJsonMap } from "../../formats/json.js";
import { grouped, listed } from "../../formats/plain.js";
import { engineCodes } from "../codes.js";
import {
  allowsLongLength,
  countOf,
  jsonOf,
  lacksFlag,
  nativeLengthOf,
  reportAt,
  type Instance,
} from "./instance.js";
import {
  isDense,
  unsplitHeads,
  type ModelConfig,
} from "../../models/config.js";

const MISMATCH = engineCodes["model-mismatch"];
const COMMON_SIZES = [1, 2, 3, 4, 5, 6, 7, 8, 12, 16, 24, 32];

export function checkModelFit(engine: Instance): void {
  const { recipe, config, paths, pp, expertParallel } = engine;
  if (!config) return;
  checkLength(engine);
  if (!engine.hasSizes) return;
  checkHeads(engine, config);
  checkContextParallel(engine, config);
  if (config.layers && pp > config.layers) {
    const message = `the model's ${config.layers} layers cannot be split over ${pp} pipeline stages`;
    recipe.report(MISMATCH, paths.pp, message, "lower the pipeline size");
  }
  if (expertParallel && isDense(config)) {
    recipe.report(
      MISMATCH,
      paths.expertParallel,
      "expert parallel is on, but the model is dense: it has no experts",
      "set `enable-expert-parallel: false`",
    );
  }
}

function checkHeads(
  { recipe, paths, tp }: Instance,
  config: ModelConfig,
): void {
  const culprit = unsplitHeads(config, tp);
  if (!culprit) return;
  const splits = (size: number): boolean => !unsplitHeads(config, size);
  recipe.report(
    MISMATCH,
    paths.tp,
    `the model's ${culprit} cannot be split over tp ${tp}`,
    `use a tensor parallel size of ${listed(COMMON_SIZES.filter(splits).map(String), "or")}`,
  );
}

function checkContextParallel(engine: Instance, config: ModelConfig): void {
  const name = "decode-context-parallel-size";
  const dcp = countOf(engine, name) ?? 1;
  const pcp = countOf(engine, "prefill-context-parallel-size") ?? 1;
  const { latent, kvHeads } = config;
  if (dcp === 1 || pcp > 1 || latent || !kvHeads) return;
  if (dcp * kvHeads <= engine.tp) return;
  reportAt(
    engine,
    name,
    MISMATCH,
    `decode context parallel ${dcp} needs tp ${dcp * kvHeads} for the model's ${kvHeads} KV heads, but tp is ${engine.tp}`,
    "it only splits KV heads that tp would copy: raise tp, or remove the flag",
  );
}

/** The length to which `hf-overrides` stretches a plain model, where it does nothing else. Releases differ: this is the longer reading. */
function yarnLength(engine: Instance): number | undefined {
  const overrides = jsonOf(engine, "hf-overrides") ?? {};
  const rope = overrides.rope_scaling ?? overrides.rope_parameters;
  const { nativeLength, root } = engine.config ?? {};
  if (!isJsonMap(rope) || Object.keys(overrides).length > 1) return undefined;
  if (
    !nativeLength ||
    root?.text_config ||
    !lacksFlag(engine, "hf-config-path")
  )
    return undefined;
  const scaled =
    Number(rope.original_max_position_embeddings) * Number(rope.factor);
  return (rope.rope_type ?? rope.type) === "yarn" && scaled > 0
    ? Math.max(nativeLength, Math.floor(scaled))
    : undefined;
}

function checkLength(engine: Instance): void {
  const asked = countOf(engine, "max-model-len") ?? 0;
  const native = nativeLengthOf(engine) ?? yarnLength(engine) ?? Infinity;
  if (asked <= native) return;
  if (allowsLongLength(engine)) return;
  reportAt(
    engine,
    "max-model-len",
    MISMATCH,
    `\`--max-model-len\` is ${grouped(asked)}, past the model's own ${grouped(native)} tokens`,
    "lower it, or scale the model's RoPE with `hf-overrides`",
  );
}
