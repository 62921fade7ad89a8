import { appendFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { SWEEP } from "../../support/job-site.js";
import { until } from "../../support/processes.js";
import { ROOT } from "../../support/project.js";
import type { Faults } from "../../support/stand-ins/index.js";
import { LoopbackJob, REQUEST } from "./loopback.js";

const STALL = { timeouts: { ready: "90s", benchmark: "90s", stall: "4s" } };
const ONE_POINT = { benchmark: { ...SWEEP, concurrency: [1] } };

/** Runs a job whose client hangs, and brings a fault about when it does. */
async function failMidSweep(job: LoopbackJob, fault: () => unknown) {
  const batch = await job.startBatch();
  await until(
    () => batch.output(),
    () => job.standIns.isMidSweep(),
  );
  await fault();
  await batch.done;
  expect(job.status.state, batch.output()).toBe("FAILED");
  return job.status.cause;
}

describe("the hand-over", () => {
  test("a run keeps its counts, its metrics and what ran, and no secret", async () => {
    const job = await LoopbackJob.create({
      job: { env: { HF_TOKEN: { expand: "${HF_TOKEN}" } } },
    });
    // A login shell's locale is often one that the image lacks.
    const { output } = await job.run({ HF_TOKEN: "hush", LC_ALL: "xx_XX" });
    expect(output).not.toMatch(/supervisor.sh.*setlocale/);
    expect(job.status.state).toBe("COMPLETED");
    expect(job.status.kvTransfers).toEqual({
      succeeded: 9,
      failed: 0,
      bytes: 9e6,
    });
    expect(job.status.points[1].kvTransfers.succeeded).toBe(4);
    expect(job.status.points[1].flags).toBeUndefined();
    expect(job.read("metrics/benchmark-c4/vllm-decode-0.prom")).toContain(
      "vllm:nixl_bytes_transferred_count",
    );
    const record = JSON.parse(job.read("record.json"));
    expect(record).toMatchObject({
      versions: { "vllm-prefill-0": "0.0.1", "vllm-decode-0": "0.0.1" },
      image: null,
      nodes: [{ node: 0 }, { node: 1, driver: "580.1" }],
    });
    expect(record.nodes[0].gpus[7]).toEqual({
      index: 7,
      name: "Stand-in",
      memoryMiB: 81559,
      uuid: "GPU-7",
    });
    expect(job.read("record.json")).not.toContain("hush");
  });

  test.each<[Faults, object, string]>([
    [{ "vllm@1": "recompute" }, {}, "it counts 1 failed and 0 done"],
    [{ "vllm@1": "fetch-nothing" }, {}, "no KV moved"],
    [{ "vllm@1": "recompute-in-sweep" }, { 1: "failed" }, "4 failed"],
  ])("%j fails the job", async (faults, points, reason) => {
    const job = await LoopbackJob.create({ faults });
    await job.expectEnd("FAILED");
    expect(job.points).toEqual(points);
    expect(job.status.cause).toMatchObject({
      node: 1,
      program: "vllm-decode-0",
      reason: expect.stringMatching(
        `^the KV transfer from vllm-prefill-0 to vllm-decode-0 failed: .*${reason}`,
      ),
    });
  });

  test("one engine that fetches nothing is found among others", async () => {
    const job = await LoopbackJob.create({
      job: { decode: { nodes: 2, workers: 2 } },
      faults: { "vllm@2": "fetch-nothing" },
    });
    await job.expectEnd("FAILED");
    expect(job.status.cause).toMatchObject({
      node: 2,
      program: "vllm-decode-1",
    });
  });

  test("a connector with no counts gets one warning", async () => {
    const job = await LoopbackJob.create({
      faults: { vllm: "other-connector" },
    });
    const { status, stdout } = await job.run();
    expect(status).toBe(0);
    expect(stdout.match(/warning: the engines' metrics/g)).toHaveLength(1);
    expect(job.status.kvTransfers).toBeNull();
  });
});

describe("a point's result", () => {
  test("no tokens and a cut file fail; short answers are distorted, and preemptions get a warning", async () => {
    const job = await LoopbackJob.create({
      job: { benchmark: { ...SWEEP, concurrency: [1, 2, 3] } },
      faults: {
        "vllm@0": "crowded",
        "client@1": "short-answers",
        "client@2": "no-tokens",
        "client@3": "cut-short",
      },
    });
    await job.expectEnd("FAILED");
    expect(job.status.points).toMatchObject([
      {
        state: "passed",
        status: "distorted",
        flags: [expect.stringContaining("preempted 4 times")],
      },
      { reason: "20 requests completed, and they produced no output tokens" },
      {
        reason: "the result's file is cut short, or is not JSON",
        completed: null,
      },
    ]);
  });

  test("a client that counts more than the engines made fails, with that reason in the report", async () => {
    const job = await LoopbackJob.create({
      job: ONE_POINT,
      faults: { vllm: "cut-answers" },
    });
    await job.expectEnd("FAILED");
    const [row] = JSON.parse(await job.rigsmith("report", "--json", job.logs));
    expect(row).toMatchObject({
      status: "failed",
      reason: expect.stringContaining(
        "320 output tokens, and the engines generated 160",
      ),
    });
  });

  test("a refused client shows the server's reason", async () => {
    const job = await LoopbackJob.create({
      job: ONE_POINT,
      faults: { "vllm@1": "refuse-sweep" },
    });
    await job.expectEnd("FAILED");
    expect(job.status.cause.reason).toMatch(
      /only 0 of 16 .* HTTP 400: the "prompt" is too long$/,
    );
  });
});

describe("a stall", () => {
  test.each<[Faults, string]>([
    [{ "vllm@0": "stuck-in-sweep" }, "3 requests"],
    [{ "vllm@0": "deadlock-in-sweep" }, "a request"],
  ])("%j is named", async (faults, work) => {
    const job = await LoopbackJob.create({
      job: STALL,
      faults: { ...faults, client: "hang" },
    });
    await job.expectEnd("FAILED");
    expect(job.status.cause).toMatchObject({
      node: 0,
      program: "vllm-prefill-0",
      reason: `stalled: it has ${work}, and moved no token for 4 s (timeouts.stall)`,
    });
  });

  test("a long prefill, an idle engine and a slow client are none", async () => {
    const job = await LoopbackJob.create({
      job: {
        timeouts: { stall: "6s" },
        benchmark: {
          ...ONE_POINT.benchmark,
          client: "command",
          command: `sleep 12; ${REQUEST}`,
        },
      },
      faults: { "vllm@0": "long-prefill" },
    });
    await job.expectEnd("COMPLETED");
    // While an engine moves, the watch sends nothing.
    expect(job.standIns.requests()).toHaveLength(4);
  });

  test.each([
    ["pd-sidecar", "pd-sidecar-decode-0", /^has not answered for 4 s/],
    ["epp", "epp", /is stopped; it showed in router: gave a request no answer/],
  ] as const)("a frozen %s is named", async (frozen, program, reason) => {
    const job = await LoopbackJob.create({
      job: STALL,
      faults: { client: "hang" },
    });
    const cause = await failMidSweep(job, () =>
      process.kill(job.standIns.starts(frozen)[0]!.pid, "SIGSTOP"),
    );
    expect(cause).toMatchObject({
      program,
      reason: expect.stringMatching(reason),
    });
  });
});

describe("the first to fail", () => {
  const logOf = (name: string) =>
    readFileSync(join(ROOT, "test/fixtures/engine-logs", name), "utf8");

  test("an engine that still runs is blamed, not the one that ended of its fault", async () => {
    const job = await LoopbackJob.create({ faults: { client: "hang" } });
    const append = (log: string, text: string) =>
      appendFileSync(job.find(`logs/${log}.log`)!, text);
    const cause = await failMidSweep(job, () => {
      append("vllm-decode-0", logOf("worker-raises.log"));
      append("vllm-prefill-0", logOf("peer-gone.log"));
      process.kill(job.standIns.starts("vllm")[0]!.pid);
    });
    expect(cause).toMatchObject({
      node: 1,
      program: "vllm-decode-0",
      reason: expect.stringMatching(/^torch.OutOfMemoryError: .* To fix it/),
    });
  });

  test.each([
    ["had begun to leave", "INFO: MPClient: start\n", /reset by peer$/],
    ["had not", "", /^was killed by signal KILL$/],
  ])("a killed engine that lost a peer, and %s", async (_, leaving, reason) => {
    const job = await LoopbackJob.create({ faults: { client: "hang" } });
    const cause = await failMidSweep(job, () => {
      appendFileSync(
        job.find("logs/vllm-prefill-0.log")!,
        `OSError: Connection reset by peer\n${leaving}`,
      );
      const { pid } = job.standIns
        .starts("vllm")
        .find(({ rank }) => rank === 0)!;
      process.kill(pid, "SIGKILL");
    });
    expect(cause.reason).toMatch(reason);
  });

  test("a process that dies ends the job before its engine does", async () => {
    const job = await LoopbackJob.create({ faults: { client: "hang" } });
    const cause = await failMidSweep(job, () =>
      appendFileSync(
        job.find("logs/vllm-prefill-0.log")!,
        "ERROR 01-05 09:30:00 [executor.py:1] Worker proc VllmWorker-1 died unexpectedly\n",
      ),
    );
    expect(cause).toMatchObject({
      node: 0,
      reason: expect.stringContaining("VllmWorker-1 died"),
    });
  });
});
