import { readFileSync } from "node:fs";
import { describe, expect, test, type TestContext } from "vitest";
import { tempProject } from "../support/project.js";
import {
  ENGINES,
  INSTALLED,
  SGLANG_ROLE,
  SHORT_SWEEP,
  engineJob,
} from "./engine-job.js";
import { LOAD, causeOf, signalUnderLoad } from "./faults.js";

const POINT = { ...SHORT_SWEEP, args: undefined };
/** A point of the engine's own client, and then a load under which a program is killed. */
const THEN_LOAD = {
  benchmark: undefined,
  benchmarks: { real: POINT, load: LOAD },
};

function stack(context: TestContext, engine: "vllm" | "sglang", keys: object) {
  const { path, job } = ENGINES[engine];
  return engineJob(
    context,
    { job: { "router-version": undefined, ...job, ...keys } },
    `${path}:${INSTALLED}/bin`,
  );
}

function expectKvMoved({ points: [point] }: any) {
  expect(point).toMatchObject({ state: "passed", completed: 8 });
  expect(point.kvTransfers.succeeded).toBeGreaterThanOrEqual(8);
}

describe("vLLM", () => {
  test("behind two front ends of Dynamo; then etcd is killed", async (context) => {
    const job = await stack(context, "vllm", {
      ...THEN_LOAD,
      router: {
        kind: "dynamo",
        replicas: 2,
        "kv-events": "prefill",
        args: { "router-mode": "kv" },
      },
    });
    await signalUnderLoad(job, 1, /^etcd /, "KILL");
    expect(await causeOf(job)).toMatchObject({
      program: "etcd",
      reason: "was killed by signal KILL",
    });
    expectKvMoved(job.status);
  });

  test("behind vllm-router, which is then killed", async (context) => {
    const job = await stack(context, "vllm", {
      ...THEN_LOAD,
      router: { kind: "vllm-router" },
    });
    await signalUnderLoad(job, 1, /^vllm::router|\/vllm-router --/, "KILL");
    expect(await causeOf(job)).toMatchObject({
      program: "vllm-router",
      reason: "was killed by signal KILL",
    });
    expectKvMoved(job.status);
  });
});

describe("SGLang", () => {
  test("with no router, one engine over two nodes", async (context) => {
    const cores = readFileSync("/proc/self/status", "utf8")
      .match(/Cpus_allowed_list:\s*(\S+)/)![1]
      .split(/[-,]/);
    const job = await stack(context, "sglang", {
      router: { kind: "none" },
      prefill: undefined,
      decode: undefined,
      aggregated: { ...SGLANG_ROLE, tp: 2 },
      env: {
        ...ENGINES.sglang.job.env,
        // On a CPU, ranks have no NCCL and must be told their cores.
        SGLANG_NCCL_SO_PATH: "none",
        SGLANG_CPU_OMP_THREADS_BIND: `${cores[0]}|${cores.at(-1)}`,
      },
      benchmark: POINT,
    });
    await job.expectEnd("COMPLETED");
    expect(job.status.points).toMatchObject([
      { state: "passed", completed: 8 },
    ]);
    expect(job.read("logs/sglang-aggregated-0.1.log")).toContain("TP1]");
  });

  test("behind Dynamo with NATS, beside Mooncake's master", async (context) => {
    const job = await stack(context, "sglang", {
      benchmark: POINT,
      router: { kind: "dynamo", "request-plane": "nats" },
      services: {
        store: {
          command: [
            "mooncake_master",
            "--rpc_port=50051",
            "--metrics_port=9013",
          ],
          ports: [50051],
          ready: { port: 9013, path: "/health" },
        },
      },
    });
    await job.expectEnd("COMPLETED");
    expectKvMoved(job.status);
    const rows = JSON.parse(await job.rigsmith("report", "--json", job.logs));
    expect(rows).toMatchObject([{ concurrency: 2, status: "ok" }]);
    expect(rows[0].tput_per_gpu).toBeGreaterThan(0);
  });

  test("behind sglang-router, with a data set sent twice; then prefill's scheduler is killed", async (context) => {
    const talks = Array.from({ length: 8 }, (_, at) => ({
      conversations: [
        { from: "human", value: `w${100 + at} `.repeat(100) },
        { from: "gpt", value: "an answer" },
      ],
    }));
    const dir = tempProject({ "talks.json": JSON.stringify(talks) });
    const twice = {
      ...POINT,
      isl: undefined,
      osl: undefined,
      dataset: { path: `${dir}/talks.json`, format: "sharegpt" },
      "chat-template": true,
      repeats: 2,
    };
    const job = await stack(context, "sglang", {
      ...THEN_LOAD,
      benchmarks: { real: POINT, twice, load: LOAD },
    });
    await signalUnderLoad(job, 0, /^sglang::scheduler/, "KILL");
    expect(await causeOf(job)).toMatchObject({
      node: 0,
      program: "sglang-prefill-0",
      reason: expect.stringMatching(/scheduler/),
    });
    // The router drops a chat's `cache_salt`, so only the flush keeps the second from the first's cache.
    const { engines } = JSON.parse(
      job.read("points/benchmark-twice-c2-r2.json"),
    );
    expect(engines.inputTokens).toBeGreaterThan(800);
    expect(engines.cacheHits).toBeLessThan(80);
    expectKvMoved(job.status);
  });
});
