// How a model's feed-forward networks are split and run. SGLang finds out as it builds the layers, or at their first use.
import type { Model } from "../../../models/model.js";
import { engineCodes } from "../../codes.js";
import type { Deployment, EngineShape } from "../../engine.js";
import { sharedCodes } from "../../shared-rules/codes.js";
import { cutBlock } from "../../shared-rules/quantized-blocks.js";
import { doubted } from "../../shared-rules/resolved.js";
import { exchangeOf, expertSplitOf } from "../defaults.js";
import { tpSize } from "../plan/command-line.js";
import type { RoleFlags } from "./flags.js";

const RUNNER = "moe-runner-backend";
const EXCHANGE = "moe-a2a-backend";

export function checkExperts(
  job: Deployment,
  flags: RoleFlags,
  shape: EngineShape,
): void {
  const model = flags.model(job.modelConfig);
  if (exchangeOf(flags) === "deepep") checkDeepEpRunner(job, flags, model);
  if (!model || !flags.lacks("config")) return;
  checkExpertCount(flags, shape, model);
  checkBlocks(job, flags, shape, model);
}

/** Asserted by `FusedMoE` in layers/moe/fused_moe_triton/layer.py. */
function checkExpertCount(
  flags: RoleFlags,
  shape: EngineShape,
  { experts }: Model,
): void {
  const name = "ep-num-redundant-experts";
  const { groups } = expertSplitOf(flags, shape);
  const copies = flags.count(name) ?? 0;
  const over = experts ? (experts + copies) % groups : 0;
  if (over === 0) return;
  flags.refuse(
    name,
    `${experts} experts${copies ? ` + ${copies} redundant ones` : ""} do not divide over the ${groups} ranks of expert parallel`,
    `set \`${name}\` to ${copies + groups - over}, or use a number of GPUs that divides them`,
    engineCodes["model-mismatch"],
  );
}

function checkBlocks(
  { gpu }: Deployment,
  flags: RoleFlags,
  shape: EngineShape,
  model: Model,
): void {
  const isMixture = model.config.isMixtureOfExperts;
  const { parts } = expertSplitOf(flags, shape);
  const cut = cutBlock(model, {
    dense: (isMixture && flags.count("moe-dense-tp-size")) || tpSize(shape),
    // AITER pads an expert to whole blocks.
    experts: ({ isBlock }) => (isBlock && gpu?.vendor !== "amd" ? parts : 1),
  });
  if (!cut) return;
  const hint = cut.isOfExperts
    ? `turn \`enable-expert-parallel\` on, or set \`ep-size\` to ${tpSize(shape) / cut.parts}`
    : isMixture
      ? "set `moe-dense-tp-size: 1`"
      : `use tp ${cut.parts}`;
  const code = doubted(sharedCodes["split-quantized-block"], cut.isDoubtful);
  flags.refuse(cut.isOfExperts ? "ep-size" : "", cut.message, hint, code);
}

/** What each runner registers for DeepEP, in layers/moe/moe_runner/, and `DeepEPMoE` in ep_moe/layer.py. */
function checkDeepEpRunner(
  { gpu }: Deployment,
  flags: RoleFlags,
  model: Model | undefined,
): void {
  const runner = flags.text(RUNNER) ?? "auto";
  const mode = flags.text("deepep-mode") ?? "auto";
  const isNormal =
    mode === "normal" || (mode === "auto" && flags.role !== "decode");
  if (/^(?:flashinfer_(?:trtllm|cutlass|mxfp4)|marlin)/.test(runner)) {
    flags.refuse(
      RUNNER,
      `the \`--${RUNNER}\` ${runner} cannot take tokens from DeepEP`,
      `remove \`${EXCHANGE}\`, or use \`deep_gemm\` for FP8 experts and \`flashinfer_cutedsl\` for NVFP4`,
    );
    return;
  }
  const format = flags.text("quantization") ?? model?.quantization.quant_algo;
  const isNvfp4 = format === "modelopt_fp4" || format === "NVFP4";
  if (
    isNormal &&
    (runner === "flashinfer_cutedsl" || (isNvfp4 && runner === "auto"))
  ) {
    const when =
      mode === "auto" ? ", which prompts take in the mode `auto`" : "";
    flags.refuse(
      EXCHANGE,
      `NVFP4 experts have no runner for DeepEP's normal dispatch${when}: flashinfer_cutedsl takes only the low-latency one`,
      flags.role === "decode"
        ? "set `deepep-mode: low_latency`"
        : `on ${flags.role}, remove it and use the \`${RUNNER}\` flashinfer_trtllm`,
    );
    return;
  }
  const isPlain = model && !format && !model.value("quantization_config");
  if (
    isPlain &&
    gpu?.vendor === "nvidia" &&
    runner !== "humming" &&
    (runner !== "deep_gemm" || mode === "normal") &&
    flags.variable("SGLANG_DEEPEP_BF16_DISPATCH") === undefined
  ) {
    flags.refuse(
      EXCHANGE,
      "DeepEP takes unquantised experts only with the runner deep_gemm, and not in the mode `normal`",
      `set \`${RUNNER}: deep_gemm\`, or use an FP8 checkpoint`,
      // A checkpoint may describe its format in a file beside config.json.
      doubted(engineCodes["flag-conflict"]),
    );
  }
}
