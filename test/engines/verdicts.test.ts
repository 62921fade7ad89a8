import { describe, expect, test, type TestContext } from "vitest";
import type { Scenario } from "../support/job-site.js";
import { DENSE, TINY_ARGS, engineJob } from "./engine-job.js";
import { LOAD, causeOf, signalUnderLoad } from "./faults.js";

const failing = (context: TestContext, job: Scenario["job"]) =>
  engineJob(context, { job: { benchmark: LOAD, ...job } });

// A boot keeps one core busy, so the jobs run side by side.
describe.concurrent("no KV moves", () => {
  test("decode cannot reach prefill's side channel, and computes the prompts itself", async (context) => {
    const config = {
      kv_connector: "NixlConnector",
      kv_role: "kv_consumer",
      kv_load_failure_policy: "recompute",
    };
    const job = await failing(context, {
      prefill: DENSE,
      decode: {
        ...DENSE,
        args: { ...TINY_ARGS, "kv-transfer-config": config },
      },
    });
    // As a firewall would, for this port alone.
    await job.slurm.nodes[1]!.must(
      "ip rule add ipproto tcp dport 5600 prohibit".split(" "),
    );
    expect(await causeOf(job)).toMatchObject({
      node: 1,
      program: "vllm-decode-0",
      reason: expect.stringMatching(
        /^the KV transfer from vllm-prefill-0 to vllm-decode-0 failed: .*handshake.* To fix it/,
      ),
    });
    expect(job.status.kvTransfers.succeeded).toBe(0);
    expect(job.status.points).toEqual([]);
  });

  test("the sidecar uses another connector", async (context) => {
    const job = await failing(context, {
      prefill: DENSE,
      decode: DENSE,
      router: { "sidecar-args": ["--kv-connector=shared-storage"] },
    });
    expect(await causeOf(job)).toMatchObject({
      node: 1,
      program: "vllm-decode-0",
      reason: expect.stringMatching(
        /^the KV transfer from vllm-prefill-0 to vllm-decode-0 failed: .*no KV moved/,
      ),
    });
  });
});

describe.concurrent("an engine fails", () => {
  test("its cache is too small", async (context) => {
    const args = { ...TINY_ARGS, "kv-cache-memory-bytes": 2 ** 20 };
    const job = await failing(context, { aggregated: { ...DENSE, args } });
    expect(await causeOf(job)).toMatchObject({
      node: 0,
      program: "vllm-aggregated-0",
      reason: expect.stringMatching(
        /^ValueError: .*KV cache is needed.* To fix it, lower max-model-len/,
      ),
    });
  });

  test.for([
    ["killed", "KILL", /^engine core exited unexpectedly/],
    ["frozen", "STOP", /^stalled: .* moved no token for 20 s/],
  ] as const)("its core is %s", async ([, signal, reason], context) => {
    const job = await failing(context, {
      aggregated: DENSE,
      timeouts: { ready: "6m", stall: signal === "STOP" ? "20s" : "10m" },
    });
    await signalUnderLoad(job, 0, /^VLLM::EngineCore/, signal);
    expect(await causeOf(job)).toMatchObject({
      node: 0,
      program: "vllm-aggregated-0",
      reason: expect.stringMatching(reason),
    });
  });

  test("a follower's worker is killed", async (context) => {
    const job = await failing(context, { aggregated: { ...DENSE, tp: 2 } });
    await signalUnderLoad(job, 1, /^VLLM::Worker/, "KILL");
    expect(await causeOf(job)).toMatchObject({
      node: 1,
      program: "vllm-aggregated-0.1",
      reason: expect.stringMatching(/^Worker proc \S+ died unexpectedly/),
    });
  });
});
