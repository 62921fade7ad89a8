// Settings of an engine with which the job's figures would not mean what they seem to.
import { grouped, plural } from "../../../formats/plain.js";
import type { Workload } from "../../../services/workload.js";
import { isOn, jsonOf, reportAt } from "../instance.js";
import { statedGraphs } from "../graphs.js";
import { ResolvedSettings } from "../settings.js";
import { speculationKeys } from "../speculation.js";
import { checkRawSpeculation } from "../../raw-speculation.js";
import { roleCodes } from "../../role-codes.js";
import { isSynthetic } from "../../simulation.js";
import type { RoleEngine } from "../role-engine.js";

const USUAL_GRAPH = 512;
const DEBUG_VARIABLES = ["CUDA_LAUNCH_BLOCKING", "VLLM_TRACE_FUNCTION"];

export function checkMeasurement(
  engine: RoleEngine,
  workloads: readonly Workload[],
): void {
  if (workloads.length > 0) checkDebugging(engine);
  if (engine.role === "prefill") return;
  if (engine.role === "decode") checkMetrics(engine);
  for (const workload of workloads) {
    if (speculationKeys(engine.flags) && !isSynthetic(engine.flags))
      checkRawSpeculation(engine.recipe, workload);
    checkAnswerLength(engine, workload);
    checkGraphs(engine, workload);
  }
}

function checkDebugging({ recipe, environment }: RoleEngine): void {
  for (const name of DEBUG_VARIABLES) {
    const variable = environment.get(name);
    if (variable?.value !== "1") continue;
    recipe.report(
      roleCodes["debug-benchmark"],
      variable.path,
      `\`${name}\` is for debugging, and slows every step that the benchmark times`,
      "remove it",
      { key: true },
    );
  }
}

function checkMetrics(engine: RoleEngine): void {
  const name = "disable-log-stats";
  if (!isOn(engine, name)) return;
  reportAt(
    engine,
    name,
    roleCodes["no-metrics"],
    `\`--${name}\` turns decode's metrics off, so the job cannot prove that KV moved`,
    "remove it",
  );
}

function checkAnswerLength(engine: RoleEngine, { settings }: Workload): void {
  const name = "override-generation-config";
  const most = Number(jsonOf(engine, name)?.max_new_tokens ?? Infinity);
  const { osl = 0 } = settings;
  if (!(most < osl)) return;
  reportAt(
    engine,
    name,
    roleCodes["capped-answers"],
    `\`max_new_tokens\` cuts every answer at ${grouped(most)} tokens, below the benchmark's osl of ${grouped(osl)}`,
    `raise it to ${osl}, or remove it`,
  );
}

function checkGraphs(engine: RoleEngine, { settings }: Workload): void {
  const { dp, workers } = engine;
  const vllm = new ResolvedSettings(engine);
  const graphs = statedGraphs(vllm);
  if (!graphs || !dp || vllm.graphMode === "NONE") return;
  const each = 1 + vllm.draftedTokens;
  const highest = Math.max(0, ...settings.concurrency);
  const requests = Math.min(
    Math.floor(highest / (dp * workers)),
    vllm.likelyBatch.sequences,
  );
  // In a split job some requests are in prefill, and vLLM's own largest graph is often left on purpose.
  const tokens = requests * each;
  if (
    graphs.largest >=
    Math.min(USUAL_GRAPH, engine.role === "decode" ? tokens / 2 : tokens)
  )
    return;
  reportAt(
    engine,
    graphs.flag,
    roleCodes["uncaptured-batch"],
    `at concurrency ${grouped(highest)} a decode step has ${grouped(tokens)} tokens (${plural(requests, "request")} × ${each}), but the largest CUDA graph has ${graphs.largest}, so such steps run without one`,
    `capture graphs of up to ${tokens} tokens`,
  );
}
