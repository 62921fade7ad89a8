/** The benchmark clients and lm-eval. Each sends a few real requests and writes a result of the real shape. */
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { refuseBenchFlags } from "./refusals.js";
import { post } from "./server.js";
import {
  argv,
  die,
  faultOf,
  flag,
  record,
  recordStart,
  stayAlive,
  worldFile,
} from "./world.js";

const SAMPLE = 4;
const ISL = Number(process.env.ISL ?? 100);
const OSL = Number(process.env.OSL ?? 50);

/** The share of a few requests that were answered. */
async function answered(url: string, body: object): Promise<number> {
  let good = 0;
  for (let sent = 0; sent < SAMPLE; sent++) {
    const answer = await post(url, body).catch(() => undefined);
    if (answer?.ok && (await answer.text()).includes("choices")) good++;
  }
  return good / SAMPLE;
}

/** Acts out a fault; false when the client is to go no further. */
function survives(fault: string | undefined): boolean {
  if (fault === "crash") die("Traceback: the client broke", 2);
  if (fault === "hang") {
    writeFileSync(worldFile("mid-sweep"), "");
    stayAlive();
  }
  return fault !== "hang" && fault !== "no-result";
}

function resultOf(prompts: number, completed: number, concurrency: number) {
  const latencies = { ttft: 40, tpot: 10, itl: 10, e2el: 900 };
  const statistics = Object.entries(latencies).flatMap(([metric, ms]) =>
    ["mean", "median", "std", "p90", "p99"].map((statistic) => [
      `${statistic}_${metric}_ms`,
      ms + concurrency,
    ]),
  );
  return {
    backend: "openai",
    model_id: flag("--model"),
    num_prompts: prompts,
    request_rate: "inf",
    max_concurrency: concurrency,
    duration: 2,
    completed,
    failed: prompts - completed,
    total_input_tokens: completed * ISL,
    total_output_tokens: completed * OSL,
    request_throughput: completed / 2,
    output_throughput: (completed * OSL) / 2,
    total_token_throughput: (completed * (ISL + OSL)) / 2,
    ...Object.fromEntries(statistics),
  };
}

/** Reads the flags of `vllm bench serve`, or those of InferenceX's `run_benchmark_serving`. */
export async function client(): Promise<void> {
  if (argv.includes("--help")) return;
  recordStart("client");
  if (flag("--base-url")) refuseBenchFlags();
  const concurrency = Number(flag("--max-concurrency"));
  const fault = faultOf("client", concurrency);
  if (!survives(fault)) return;

  const base = flag("--base-url") ?? `http://127.0.0.1:${flag("--port")}`;
  const prompts = Number(flag("--num-prompts"));
  const body = {
    model: flag("--model"),
    // The engine counts each of the few requests as this many.
    stands_for: { requests: prompts / SAMPLE, isl: ISL, osl: OSL },
    ...(flag("--backend") === "openai-chat"
      ? { messages: [{ role: "user", content: "bench" }] }
      : { prompt: "bench" }),
    stream: true,
    stream_options: { include_usage: true },
  };
  const endpoint = flag("--endpoint") ?? "/v1/completions";
  let share = await answered(base + endpoint, body);
  if (fault === "complete-none") share = 0;
  if (fault === "complete-90-percent") share = 0.9;

  const result = resultOf(prompts, Math.floor(prompts * share), concurrency);
  if (fault === "no-tokens")
    result.total_output_tokens = result.output_throughput = 0;
  if (fault === "short-answers")
    Object.assign(result, {
      total_output_tokens: 2 * prompts,
      output_throughput: prompts,
    });
  const text = JSON.stringify({ ...result, generated_texts: ['\\"}', "{"] });
  const name = flag("--result-filename") + (flag("--base-url") ? "" : ".json");
  writeFileSync(
    join(flag("--result-dir") ?? ".", name),
    fault === "cut-short" ? text.slice(0, text.lastIndexOf('"}') + 2) : text,
  );
  record("end", Date.now());
}

export async function lmEval(): Promise<void> {
  recordStart("lm_eval");
  if (!survives(faultOf("lm_eval"))) return;
  const pairs = flag("--model_args")!
    .split(",")
    .map((pair) => pair.split("="));
  const { base_url, model } = Object.fromEntries(pairs);
  const messages = [{ role: "user", content: "2 + 2?" }];
  if ((await answered(base_url, { model, messages })) < 1)
    die("API request failed");

  const tasks = flag("--tasks")!.split(",");
  const scores = {
    "exact_match,strict-match": 0.5,
    "exact_match_stderr,strict-match": 0.01,
  };
  const results = Object.fromEntries(tasks.map((task) => [task, scores]));
  const folder = join(flag("--output_path")!, model.replaceAll("/", "__"));
  mkdirSync(folder, { recursive: true });
  writeFileSync(
    join(folder, "results_2026-01-01T00-00-00.json"),
    JSON.stringify({ results }),
  );
}
