import { expect, test } from "vitest";
import { json, plan, rowsOf } from "./support.js";

const aiperf = (good: number, bad = 0) =>
  json({
    aiperf_version: "0.13.0",
    is_complete: true,
    request_count: { avg: good },
    error_request_count: bad ? { avg: bad } : undefined,
    completed_request_count: { avg: good + bad },
    total_isl: { avg: 64 * good },
    total_osl: { avg: 16 * good },
    output_token_throughput: { avg: 300 },
    total_token_throughput: { avg: 1500 },
    time_to_first_token: { avg: 31, p50: 26, p99: 55 },
    inter_token_latency: { avg: 9, p50: 8 },
    input_config: {
      models: { items: [{ name: "org/model" }] },
      phases: [
        { kind: "warmup", concurrency: 1 },
        { kind: "profiling", concurrency: 4 },
      ],
    },
  });

test("aiperf's folder is one point, whose failed requests count", () => {
  const folder = (name: string, summary: string) => ({
    [`${name}/profile_export_aiperf.json`]: summary,
    [`${name}/profile_export.jsonl`]: "",
    [`${name}/inputs.json`]: "{}",
    [`${name}/phases/warmup/profile_export_aiperf.json`]: aiperf(2),
  });
  const { rows, stderr } = rowsOf({
    "plan.json": plan({ aggregated: 2 }),
    ...folder("a", aiperf(24)),
    ...folder("b", aiperf(12, 12)),
    // A job's own, such as its profile's.
    ...folder("aiperf/c", aiperf(4)),
  });
  expect(stderr).toBe("");
  expect(rows).toMatchObject([
    {
      status: "ok",
      concurrency: 4,
      tput_per_gpu: 750,
      median_ttft: 0.026,
      median_intvty: 125,
      mean_isl: 64,
    },
    { status: "partial", completed: 12, num_prompts: 24, pareto: false },
  ]);
});

test("GuideLLM's file has a point for each of its benchmarks", () => {
  const of = (successful: object) => ({ successful });
  const benchmark = (strategy: object, errored: number) => ({
    config: { strategy, backend: { model: "org/model" } },
    metrics: {
      request_totals: { successful: 10, errored, incomplete: 3 },
      prompt_token_count: of({ total_sum: 320 }),
      output_token_count: of({ total_sum: 80 }),
      output_tokens_per_second: of({ mean: 100 }),
      tokens_per_second: of({ mean: 500 }),
      time_per_output_token_ms: of({ median: 20 }),
      inter_token_latency_ms: of({ median: 10, percentiles: { p99: 16 } }),
      request_latency: of({ median: 0.25 }),
    },
  });
  const { rows } = rowsOf({
    "benchmarks_gpus_2.json": json({
      metadata: { version: 2, guidellm_version: "0.8.1" },
      benchmarks: [
        benchmark({ type_: "concurrent", streams: 4 }, 0),
        benchmark({ type_: "poisson", rate: 2.5 }, 10),
      ],
    }),
  });
  expect(rows.find(({ concurrency }) => concurrency === 4)).toMatchObject({
    status: "ok",
    tput_per_gpu: 250,
    median_tpot: 0.01,
    p99_tpot: 0.016,
    median_e2el: 0.25,
    mean_osl: 8,
  });
  expect(rows.find(({ request_rate }) => request_rate === 2.5)).toMatchObject({
    status: "partial",
    num_prompts: 20,
  });
});
