import { grouped } from "../../../formats/plain.js";
import type { RoleEngine } from "../role-engine.js";
import { engineCodes, memoryCodes } from "../../codes.js";
import {
  countOf,
  lacksFlag,
  maxLengthOf,
  reportAt,
  textOf,
} from "../instance.js";
import { checkFlagConflicts } from "../flag-conflicts.js";
import { cacheShortfall } from "../kv-cache.js";
import { checkModelFit } from "../model-fit.js";
import { launchMode } from "../plan/command-line.js";
import { checkRules } from "../rules/index.js";
import type { EngineShape } from "../../engine.js";
import type { Workload } from "../../../services/workload.js";
import { roleCodes } from "../../role-codes.js";
import { checkMeasurement } from "./measurement.js";
import { checkReach } from "./reach.js";

const TIGHT_UTILIZATION = 0.95;
const FEWEST_TEMPLATE_TOKENS = 3;

/** What can be known of one role by itself. */
export function checkRole(
  engine: RoleEngine,
  workloads: readonly Workload[],
): void {
  checkFlagConflicts(engine);
  checkModelFit(engine);
  checkRules(engine);
  checkReach(engine);
  checkMeasurement(engine, workloads);
  if (engine.shape) checkLaunch(engine, engine.shape);
  if (engine.hasSizes) checkPinnedCache(engine, workloads);
  for (const workload of workloads) checkWorkload(engine, workload);
  if (engine.role === "prefill") checkPrefillMemory(engine);
}

function checkWorkload(engine: RoleEngine, { path, settings }: Workload): void {
  const { isl, osl } = settings;
  if (isl === undefined || osl === undefined) return;
  const { role } = engine;
  const limit = maxLengthOf(engine);
  // The sidecar asks prefill for one token.
  const answer = role === "prefill" ? 1 : osl;
  // Where lengths vary, few requests are at both of their limits.
  const isTight =
    settings["chat-template"] && settings["random-range-ratio"] === 1;
  const template = isTight ? FEWEST_TEMPLATE_TOKENS : 0;
  const total = isl + template + answer;
  if (limit === undefined || total <= limit) return;

  const sum = `isl ${grouped(isl)} + ${template ? `at least ${template} of the chat template + ` : ""}${role === "prefill" ? "1" : `osl ${grouped(osl)}`} = ${grouped(total)} tokens`;
  const code = roleCodes["workload-too-long"];
  if (lacksFlag(engine, "max-model-len")) {
    const message = `${sum} is past the model's own length of ${grouped(limit)}`;
    engine.recipe.report(
      code,
      [...path, "isl"],
      message,
      "lower `isl` or `osl`",
    );
  } else {
    const message = `${role} must hold ${sum}, but its \`max-model-len\` is ${grouped(limit)}`;
    const hint = `raise it to at least ${total}, or shorten the benchmark's requests`;
    reportAt(engine, "max-model-len", code, message, hint);
  }
}

function checkLaunch(engine: RoleEngine, shape: EngineShape): void {
  const conflict = engineCodes["flag-conflict"];
  const context = "prefill-context-parallel-size";
  const pcp = countOf(engine, context) ?? 1;
  if (pcp > 1) {
    const message = `prefill context parallel ${pcp} takes ${pcp * shape.gpus} GPUs, but the engine is given ${shape.gpus}`;
    reportAt(
      engine,
      context,
      conflict,
      message,
      "remove it: an engine gets tp × pp × dp GPUs",
    );
  }
  for (const name of [
    "distributed-executor-backend",
    "data-parallel-backend",
  ]) {
    if (launchMode(shape) !== "joined" || textOf(engine, name) !== "ray")
      continue;
    const message = `vLLM cannot use Ray for an engine that joins ${shape.span} nodes by itself`;
    reportAt(
      engine,
      name,
      conflict,
      message,
      "remove the flag: the job starts no Ray cluster",
    );
  }
}

function checkPinnedCache(
  engine: RoleEngine,
  workloads: readonly Workload[],
): void {
  const name = "kv-cache-memory-bytes";
  const pinned = countOf(engine, name);
  const shortfall = pinned && cacheShortfall(engine, pinned);
  if (!shortfall) return;
  const { length, neededBytes, heldTokens, boots } = shortfall;
  const isSpared =
    boots &&
    workloads.length > 0 &&
    workloads.every(
      ({ settings: { isl = Infinity, osl = 0 } }) => isl + osl <= heldTokens,
    );
  reportAt(
    engine,
    name,
    isSpared ? memoryCodes["tight-memory"] : roleCodes["pinned-kv-too-small"],
    `one request of ${grouped(length)} tokens takes ${grouped(neededBytes)} bytes of KV cache on each GPU, but ${grouped(pinned)} are pinned${boots ? ": vLLM keeps one block back, so it would boot, and such a request would wait for ever" : ""}`,
    "pin more, or lower `max-model-len`",
  );
}

function checkPrefillMemory(engine: RoleEngine): void {
  const name = "gpu-memory-utilization";
  const utilization = Number(textOf(engine, name) ?? 0);
  if (utilization < TIGHT_UTILIZATION) return;
  if (countOf(engine, "kv-cache-memory-bytes")) return;
  reportAt(
    engine,
    name,
    roleCodes["prefill-memory"],
    `prefill at a utilization of ${utilization} can run out of memory on its first full batches`,
    "use 0.9, or allow this warning if the job is known to run",
  );
}
