import { expect, test } from "vitest";
import { flagsOf, jobFiles, planOf } from "../support/jobs.js";
import { messagesOf } from "../support/project.js";

const RANDOM = { isl: 1000, osl: 100, concurrency: [4] };
const replay = (format: string) => ({
  concurrency: [4],
  dataset: { path: "/d/t", format },
});
const job = (keys: object) => ({
  aggregated: {},
  benchmark: { client: "aiperf", ...keys },
});

test("each rate is a point, with prompts of its own for the warm-up", () => {
  const { argv, points } = planOf(
    job({
      ...RANDOM,
      concurrency: undefined,
      "request-rate": [2, 4],
      duration: "10s",
    }),
  ).benchmark;
  expect(argv).toEqual(
    expect.arrayContaining(["--no-gpu-telemetry", "--no-server-metrics"]),
  );
  expect(flagsOf(points[1].argv)).toMatchObject({
    "request-rate": "4",
    "warmup-request-count": "4",
    "request-count": "40",
    "num-dataset-entries": "44",
  });
  expect(points[1].argv).not.toContain("--concurrency");
});

test("conversations are searched by how many go on at once", () => {
  const keys = {
    ...replay("weka"),
    concurrency: "search",
    slo: { ttft: "2s" },
    duration: "15m",
  };
  expect(flagsOf(planOf(job(keys)).benchmark.search.point.argv)).toMatchObject({
    concurrency: "<point.load>",
    "benchmark-duration": "900",
  });
});

test("its own flags pass", () => {
  const args = {
    "extra-inputs": ["top_p:0.9", "top_k:4"],
    "arrival-pattern": "constant",
    "workers-max": 2,
  };
  expect(messagesOf(jobFiles(job({ ...RANDOM, args })))).toBe("");
});

test.each([
  [{ ...RANDOM, args: { "worker-max": 2 } }, "workers-max"],
  [{ ...RANDOM, "extra-args": "--isl 5" }, "set `isl`"],
  [{ ...RANDOM, args: { url: "http://other" } }, "the job's address"],
  [{ ...RANDOM, duration: "1m" }, "send its prompts again"],
  [{ ...RANDOM, precision: "2%" }, "cannot follow `precision`"],
  [{ ...replay("mooncake"), "min-prompts": 5 }, "replays a trace whole"],
  [{ ...replay("weka"), osl: 5 }, "`osl` would do nothing"],
  [replay("sharegpt"), "use `client: vllm` or `client: sglang`"],
  [{ ...replay("weka"), client: "vllm" }, "use `client: aiperf`"],
])("%j is reported", (keys, message) => {
  expect(messagesOf(jobFiles(job(keys)))).toContain(message);
});
