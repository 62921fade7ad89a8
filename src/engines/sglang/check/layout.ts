// A role's parallel sizes, held against its flags and its model.
import { grouped } from "../../../formats/plain.js";
import { isDense, unsplitHeads } from "../../../models/config.js";
import { engineCodes } from "../../codes.js";
import type { Deployment, EngineShape } from "../../engine.js";
import { spreadsExperts, tpSize } from "../plan/command-line.js";
import type { RoleFlags } from "./flags.js";

const MISMATCH = engineCodes["model-mismatch"];

export function checkLayout(
  job: Deployment,
  flags: RoleFlags,
  shape: EngineShape,
): void {
  checkReplicas(job, flags, shape);
  checkGroups(flags, shape);
  checkChunks(flags, shape);
  checkModelFit(job, shape);
  if (shape.pp > 1 && flags.isOn("speculative-algorithm")) {
    const message = "speculative decoding does not work in a pipeline";
    flags.refuse(
      "speculative-algorithm",
      message,
      "remove it, or use `tp` in place of `pp`",
    );
  }
}

function checkReplicas(
  { recipe }: Deployment,
  flags: RoleFlags,
  { role, dp, span, dpAttention }: EngineShape,
): void {
  if (dp === 1 || dpAttention) return;
  if (span > 1) {
    recipe.report(
      engineCodes["flag-conflict"],
      [role, "dp"],
      `SGLang cannot spread ${dp} whole replicas of one engine over ${span} nodes`,
      "use `workers` for independent engines, or set `dp-attention: true`",
    );
  }
  if (flags.isOn("enable-dp-lm-head")) {
    const message = "`--enable-dp-lm-head` needs data-parallel attention";
    flags.refuse(
      "enable-dp-lm-head",
      message,
      "set `dp-attention: true`, or remove it",
    );
  }
}

/** The groups into which flags cut the GPUs of `--tp-size`. */
function checkGroups(flags: RoleFlags, shape: EngineShape): void {
  const size = tpSize(shape);
  const whole = `the engine's \`--tp-size\` of ${size}`;
  const experts = flags.count("ep-size") ?? (spreadsExperts(shape) ? size : 1);
  const copies = flags.count("moe-dp-size") ?? 1;
  // An all-to-all back end overrides the size.
  if (size % experts !== 0 && flags.lacks("moe-a2a-backend")) {
    const message = `\`--ep-size\` is ${experts}, which does not divide ${whole}`;
    flags.refuse(
      "ep-size",
      message,
      "remove it: `enable-expert-parallel` then takes all of them",
    );
  } else if (size % copies !== 0) {
    const message = `\`--moe-dp-size\` is ${copies}, which does not divide ${whole}`;
    flags.refuse("moe-dp-size", message, "use a divisor of it");
  } else if (copies > 1 && experts > 1 && experts * copies !== size) {
    const message = `\`--moe-dp-size\` ${copies} × \`--ep-size\` ${experts} is not ${whole}`;
    flags.refuse("moe-dp-size", message, `add \`ep-size: ${size / copies}\``);
  }
  const context = flags.count("attn-cp-size") ?? 1;
  if (shape.tp % context !== 0) {
    const message = `\`--attn-cp-size\` is ${context}, which does not divide the role's tp of ${shape.tp}`;
    flags.refuse("attn-cp-size", message, "use a divisor of it");
  }
  const dense = flags.count("moe-dense-tp-size") ?? 1;
  if (dense !== 1 && dense !== size) {
    const message = `\`--moe-dense-tp-size\` cannot be ${dense}`;
    flags.refuse("moe-dense-tp-size", message, `use 1 or ${size}`);
  }
}

/** The ranks of data-parallel attention share a chunk out. */
function checkChunks(flags: RoleFlags, { dp, dpAttention }: EngineShape): void {
  const [chunk, page] = [
    flags.count("chunked-prefill-size"),
    flags.count("page-size"),
  ];
  if (flags.role === "decode" || !chunk || !page) return;
  const ranks = dpAttention ? dp : 1;
  const share = Math.floor(chunk / ranks);
  if (share % page === 0) return;
  flags.refuse(
    "chunked-prefill-size",
    `a chunk of ${grouped(share)} tokens${ranks > 1 ? ` for each of ${ranks} ranks` : ""} is no whole number of pages of ${page}`,
    `use ${Math.ceil(share / page) * page * ranks}`,
  );
}

function checkModelFit(
  { recipe, modelConfig: config }: Deployment,
  shape: EngineShape,
): void {
  const { role, tp, pp } = shape;
  if (!config) return;
  const culprit = unsplitHeads(config, tp);
  if (culprit) {
    const message = `the model's ${culprit} cannot be split over tp ${tp}`;
    recipe.report(MISMATCH, [role, "tp"], message, "use a divisor of them");
  }
  if (config.layers && pp > config.layers) {
    const message = `the model's ${config.layers} layers cannot be split over ${pp} pipeline stages`;
    recipe.report(MISMATCH, [role, "pp"], message, "lower the pipeline size");
  }
  if (spreadsExperts(shape) && isDense(config)) {
    const path = [role, "enable-expert-parallel"];
    recipe.report(
      MISMATCH,
      path,
      "expert parallel is on, but the model is dense: it has no experts",
      "set `enable-expert-parallel: false`",
    );
  }
}
