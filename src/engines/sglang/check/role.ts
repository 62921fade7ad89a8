// What would keep one role from answering the job's requests, whatever its sizes.
import { grouped } from "../../../formats/plain.js";
import { serviceCodes } from "../../../services/codes.js";
import { workloadsOf } from "../../../services/workload.js";
import { hasOnlyUsers, type Deployment } from "../../engine.js";
import { checkRawSpeculation } from "../../raw-speculation.js";
import { roleCodes } from "../../role-codes.js";
import { engineCodes } from "../../codes.js";
import { flagCodes } from "../../flags/codes.js";
import { REMOTE_CODE, remoteCodeNeed } from "../../remote-code.js";
import { isSinceOne } from "../catalogues.js";
import { TOKEN_FLAGS } from "../tokens.js";
import type { RoleFlags } from "./flags.js";

const CONFLICT = engineCodes["flag-conflict"];
const MISMATCH = engineCodes["model-mismatch"];

export function checkRole(job: Deployment, flags: RoleFlags): void {
  checkReach(job, flags);
  checkTokenCounts(flags);
  checkLengths(job, flags);
  checkRemoteCode(job, flags);
  checkRemovedFlags(job, flags);
  checkSpeculation(job, flags);
  for (const path of [["env"], [flags.role, "env"]]) {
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
}

function checkReach(job: Deployment, flags: RoleFlags): void {
  const { settings } = job;
  // Dynamo's front end sends its workers tokens.
  if (flags.isOn("skip-tokenizer-init") && settings.router.kind !== "dynamo") {
    const message =
      "with `--skip-tokenizer-init`, the engine would refuse the job's prompts, which are text";
    flags.report("skip-tokenizer-init", CONFLICT, message, "remove it");
  }
  for (const name of ["grpc-mode", "ssl-certfile"]) {
    if (!flags.isOn(name)) continue;
    const message = `with \`--${name}\`, the engine would not speak the plain HTTP that the job does`;
    flags.report(name, CONFLICT, message, "remove it");
  }
  if (hasOnlyUsers(job)) return;
  if (!job.pods && flags.isOn("api-key")) {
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

/** What to write in place of each. */
const REMOVED_IN_ONE = {
  "disable-cuda-graph":
    "`disable-decode-cuda-graph` and `disable-prefill-cuda-graph`",
  "enable-flashinfer-allreduce-fusion":
    "`flashinfer-allreduce-fusion-backend: auto`",
  "disable-fast-image-processor": "`image-processor-backend: pil`",
  "disable-outlines-disk-cache": undefined,
  "show-time-cost": undefined,
  "triton-attention-reduce-in-fp32": undefined,
};

function checkRemovedFlags(
  { engineVersion = "" }: Deployment,
  flags: RoleFlags,
): void {
  if (!engineVersion || !isSinceOne(engineVersion)) return;
  // A build without a number may be older.
  const severity = /^v?\d/.test(engineVersion) ? "error" : "warning";
  const code = { ...engineCodes["flag-conflict"], severity } as const;
  for (const [name, successor] of Object.entries(REMOVED_IN_ONE)) {
    if (!flags.isOn(name)) continue;
    const hint = successor ? `use ${successor}` : "remove it";
    flags.report(name, code, `SGLang refuses \`--${name}\` since 1.0`, hint);
  }
}

function checkRemoteCode({ modelConfig }: Deployment, flags: RoleFlags): void {
  const name = "trust-remote-code";
  if (!modelConfig || !(flags.lacks(name) || flags.text(name) === "false"))
    return;
  const { auto_map: autoMap, model_type: type } = modelConfig.root;
  const need = remoteCodeNeed(
    "sglang",
    autoMap,
    typeof type === "string" ? type : "",
  );
  if (!need) return;
  const severity = need.isDoubtful ? "warning" : "error";
  flags.refuse(name, need.message, need.hint, { ...REMOTE_CODE, severity });
}

function checkSpeculation(
  { recipe, settings }: Deployment,
  flags: RoleFlags,
): void {
  const algorithm = flags.text("speculative-algorithm") ?? "none";
  const isSimulated = [["env"], [flags.role, "env"]].some((path) =>
    recipe.has([...path, "SGLANG_SIMULATE_ACC_LEN"]),
  );
  if (flags.role === "prefill" || /^none$/i.test(algorithm) || isSimulated)
    return;
  for (const workload of workloadsOf(recipe, settings))
    checkRawSpeculation(recipe, workload);
}

function checkTokenCounts(flags: RoleFlags): void {
  for (const name of TOKEN_FLAGS) {
    const typed = flags.text(name);
    if (typed === undefined || flags.count(name) !== undefined) continue;
    flags.refuse(
      name,
      `\`--${name}\` must be a count of tokens, but is \`${typed}\``,
      "write a whole number. SGLang also reads `32k` as 32,000 and `32Ki` as 32,768",
      flagCodes["bad-flag-value"],
    );
  }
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
