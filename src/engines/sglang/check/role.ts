// What SGLang would refuse in one role, once it had left the queue.
import { grouped } from "../../../formats/plain.js";
import { unsplitHeads } from "../../../models/config.js";
import { serviceCodes } from "../../../services/codes.js";
import { workloadsOf } from "../../../services/workload.js";
import type { Deployment, EngineShape, RoleInput } from "../../engine.js";
import { roleCodes } from "../../role-codes.js";
import { engineCodes } from "../../codes.js";
import { spreadsExperts, tpSize } from "../plan/command-line.js";
import { RoleFlags } from "./flags.js";

const CONFLICT = engineCodes["flag-conflict"];
const MISMATCH = engineCodes["model-mismatch"];

export function checkRole(
  job: Deployment,
  input: RoleInput,
  shape: EngineShape | undefined,
): void {
  const flags = new RoleFlags(job.recipe, input);
  checkReach(flags);
  checkChunks(flags);
  checkLengths(job, flags);
  for (const path of [["env"], [input.role, "env"]]) {
    const devices = [...path, "CUDA_VISIBLE_DEVICES"];
    if (!job.recipe.has(devices)) continue;
    job.recipe.report(
      serviceCodes["owned-setting"],
      devices,
      "the plan sets `CUDA_VISIBLE_DEVICES` for each process",
      "remove it: each process gets its own GPUs",
      { key: true },
    );
  }
  if (!shape) return;
  checkParallelism(job, flags, shape);
  checkModelFit(job, shape);
}

function checkReach(flags: RoleFlags): void {
  for (const name of ["grpc-mode", "ssl-certfile"]) {
    if (!flags.isOn(name)) continue;
    const message = `with \`--${name}\`, the engine would not speak the plain HTTP that the job does`;
    flags.report(name, CONFLICT, message, "remove it");
  }
  if (flags.isOn("api-key")) {
    const message =
      "the job's first completion carries no API key, and fails if the engine asks for one";
    flags.report("api-key", roleCodes["needs-api-key"], message, "remove it");
  }
  if (flags.text("enable-metrics") === "false") {
    const message =
      "without SGLang's metrics, the job could neither prove that KV moves nor see a stall";
    flags.report("enable-metrics", CONFLICT, message, "remove it");
  }
}

function checkChunks(flags: RoleFlags): void {
  const [chunk, page] = ["chunked-prefill-size", "page-size"].map((name) =>
    flags.count(name),
  );
  if (flags.role === "decode" || !chunk || !page || chunk % page === 0) return;
  flags.report(
    "chunked-prefill-size",
    CONFLICT,
    `a chunk of ${grouped(chunk)} tokens is no whole number of pages of ${page}`,
    `use ${Math.ceil(chunk / page) * page}`,
  );
}

function checkLengths(
  { recipe, settings, modelConfig }: Deployment,
  flags: RoleFlags,
): void {
  const name = "context-length";
  const native = flags.isOn("json-model-override-args")
    ? undefined
    : modelConfig?.nativeLength;
  const given = flags.count(name);
  const mayExceed = "SGLANG_ALLOW_OVERWRITE_LONGER_CONTEXT_LEN";
  const isAllowed =
    recipe.has(["env", mayExceed]) ||
    recipe.has([flags.role, "env", mayExceed]);
  if (given && native && given > native && !isAllowed) {
    const message = `\`--${name}\` is ${grouped(given)}, past the model's own ${grouped(native)} tokens`;
    flags.report(name, MISMATCH, message, `lower it, or set \`${mayExceed}\``);
  }

  const limit = given ?? native;
  // Dynamo asks prefill for one token, but sglang-router sends it the whole request.
  const isWhole = flags.role !== "prefill" || settings.router.kind !== "dynamo";
  for (const workload of workloadsOf(recipe, settings)) {
    const { isl = 0, osl = 0 } = workload.settings;
    const needed = isl + (isWhole ? osl : 1);
    if (!limit || needed <= limit) continue;
    flags.report(
      name,
      roleCodes["workload-too-long"],
      `${flags.role} must hold ${grouped(needed)} tokens of a request, but its context length is ${grouped(limit)}`,
      `raise \`${name}\` to at least ${needed}, or shorten the benchmark's requests`,
    );
  }
}

function checkParallelism(
  { recipe }: Deployment,
  flags: RoleFlags,
  shape: EngineShape,
): void {
  const { role, dp, span, dpAttention } = shape;
  if (dp > 1 && span > 1 && !dpAttention) {
    recipe.report(
      CONFLICT,
      [role, "dp"],
      `SGLang cannot spread ${dp} whole replicas of one engine over ${span} nodes`,
      "use `workers` for independent engines, or set `dp-attention: true`",
    );
  }
  const size = tpSize(shape);
  const experts = flags.count("ep-size");
  // An all-to-all back end overrides the size.
  if (experts && size % experts !== 0 && flags.lacks("moe-a2a-backend")) {
    const message = `\`--ep-size\` is ${experts}, which does not divide the engine's \`--tp-size\` of ${size}`;
    const hint = "remove it: `enable-expert-parallel` then takes all of them";
    flags.report("ep-size", CONFLICT, message, hint);
  }
  const dense = flags.count("moe-dense-tp-size");
  if (dense && dense !== 1 && dense !== size) {
    const message = `\`--moe-dense-tp-size\` cannot be ${dense}`;
    flags.report("moe-dense-tp-size", CONFLICT, message, `use 1 or ${size}`);
  }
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
  if (spreadsExperts(shape) && !config.isMixtureOfExperts) {
    const path = [role, "enable-expert-parallel"];
    recipe.report(
      MISMATCH,
      path,
      `expert parallel is on${recipe.has(path) ? "" : " by default"}, but the model is dense: it has no experts`,
      "set `enable-expert-parallel: false`",
    );
  }
}
