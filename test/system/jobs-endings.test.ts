import { describe, expect, test } from "vitest";
import { SWEEP } from "../support/job-site.js";
import type { Faults } from "../support/stand-ins/index.js";
import { SlurmJob } from "./slurm-job.js";

const TWO_DECODERS = { decode: { nodes: 2, workers: 2 } };
const WIDE_PREFILL = {
  prefill: { nodes: 2, tp: 8, "enable-expert-parallel": false },
  decode: { nodes: 2, tp: 8, "enable-expert-parallel": false },
};
const THREE_POINTS = { benchmark: { ...SWEEP, concurrency: [1, 4, 8] } };
const HANG_AT_SECOND: Faults = { "client@4": "hang" };

// Most of the time goes on waiting, so the jobs run side by side, each on its own cluster.
describe.concurrent("on real Slurm", () => {
  test("the time limit ends the job TIMEOUT, with finished points kept", async (context) => {
    const job = await SlurmJob.create(context, {
      job: { timeouts: { benchmark: "10m" } },
      faults: HANG_AT_SECOND,
    });
    await job.submit("--time=1");
    await job.expectEnd("TIMEOUT");
    expect(job.points).toEqual({ 1: "passed" });
  });

  test.for([
    ["one engine of each role", {}, [0], [1]],
    ["two decode engines", TWO_DECODERS, [0], [1, 2]],
    ["tensor parallel across nodes", WIDE_PREFILL, [0], [2]],
  ] as const)(
    "%s: COMPLETED, with one benchmark",
    async ([, keys, prefill, decode], context) => {
      const job = await SlurmJob.create(context, { job: keys });
      await job.submit();
      await job.expectEnd("COMPLETED");
      expect(job.standIns.starts("client")).toHaveLength(2);
      expect(job.points).toEqual({ 1: "passed", 4: "passed" });
      expect(job.results()).toHaveLength(2);
      expect(Object.keys(job.status.phaseSeconds)).toEqual([
        "check",
        "boot",
        "routing",
        "benchmark",
        "shutdown",
      ]);

      // The first request and four for each point, every one through prefill and then decode.
      const requests = job.standIns.requests();
      expect(requests.map(({ stage }) => stage)).toEqual(
        Array(9).fill(["prefill", "decode"]).flat(),
      );
      for (const { stage, rank } of requests)
        expect(stage === "prefill" ? prefill : decode).toContain(rank);
      for (const { rank, env } of job.standIns.starts("vllm"))
        expect(env).toMatchObject({
          VLLM_NIXL_SIDE_CHANNEL_HOST: `10.77.0.${rank + 2}`,
          NCCL_SOCKET_IFNAME: "eth0",
          CUDA_VISIBLE_DEVICES: "0,1,2,3",
        });
    },
  );

  test.for<[string, Faults, number, RegExp]>([
    ["dies at boot", { "vllm@0": "die-at-boot" }, 0, /exited with status 3/],
    [
      "is never ready on the coordinator",
      { "vllm@1": "never-ready" },
      1,
      /not ready within 20 s.*refused/,
    ],
    [
      "is never ready on another decode node",
      { "vllm@2": "never-ready" },
      2,
      /not ready within 20 s.*refused.*direct, on the subnet of eth0/,
    ],
    [
      "accepts and never answers",
      { "vllm@0": "never-answer" },
      0,
      /accepts TCP connections and does not answer/,
    ],
  ])(
    "an engine that %s: FAILED, with no benchmark",
    async ([, faults, node, reason], context) => {
      const job = await SlurmJob.create(context, {
        job: { ...TWO_DECODERS, timeouts: { ready: "20s" } },
        faults,
      });
      await job.submit();
      await job.expectEnd("FAILED");
      expect(job.standIns.starts("client")).toEqual([]);
      const { cause } = job.status;
      expect(cause).toMatchObject({
        node,
        host: `node${node + 1}`,
        program: expect.stringMatching(/^vllm/),
        reason: expect.stringMatching(reason),
        logTail: expect.stringContaining("vllm is starting"),
      });
      const verdict = `FAILED on node ${node} (node${node + 1}): ${cause.program}: ${cause.reason}\nThe end of ${cause.log}:\n${cause.logTail}\n`;
      expect(job.output.slice(-verdict.length)).toBe(verdict);
    },
  );

  test("an engine's port is taken: FAILED, before any node loads weights", async (context) => {
    const job = await SlurmJob.create(context);
    const squat =
      "require('net').createServer().listen(8200, () => console.log('up'))";
    const squatter = await job.slurm.nodes[0]!.daemon(
      ["node", "-e", squat],
      /up/,
    );
    await job.submit();
    await job.slurm.finalState(job.id);
    squatter.kill();
    await job.expectEnd("FAILED");
    expect(job.status.cause).toMatchObject({
      node: 0,
      reason: expect.stringContaining("port 8200"),
    });
    expect(job.standIns.starts("vllm")).toEqual([]);
  });

  test.for([
    ["a prefill engine", 0, "vllm-prefill", / vllm serve /],
    ["a headless follower", 1, "vllm-prefill", / vllm serve /],
    ["the coordinator's engine", 2, "vllm-decode", / vllm serve /],
    ["a sidecar", 2, "pd-sidecar", /pd-sidecar --port/],
    ["EPP", 2, "epp", /epp --config-file/],
    ["Envoy", 2, "envoy", /envoy -c /],
  ] as const)(
    "%s dies during the sweep: FAILED",
    async ([, node, program, command], context) => {
      const job = await SlurmJob.create(context, {
        job: WIDE_PREFILL,
        faults: HANG_AT_SECOND,
      });
      await job.submit();
      await job.waitFor("the second point", () => job.standIns.isMidSweep());
      await job.slurm.nodes[node]!.kill(command);
      await job.expectEnd("FAILED");
      expect(job.status.cause).toMatchObject({
        node,
        program: expect.stringContaining(program),
        reason: "was killed by signal KILL",
      });
      expect(job.points[1]).toBe("passed");
    },
  );

  test.for([
    ["hang", /timed out after 15 s/],
    ["crash", /exited with status 2/],
    ["complete-none", /only 0 of 40 requests completed/],
  ] as const)(
    "a client's %s: FAILED, with the good points kept",
    async ([fault, reason], context) => {
      const job = await SlurmJob.create(context, {
        job: { ...THREE_POINTS, timeouts: { benchmark: "15s" } },
        faults: { "client@4": fault },
      });
      await job.submit();
      await job.expectEnd("FAILED");
      expect(job.points).toEqual({ 1: "passed", 4: "failed", 8: "passed" });
      expect(job.status.cause.reason).toMatch(reason);
    },
  );

  test("nothing was disaggregated: FAILED", async (context) => {
    const job = await SlurmJob.create(context, {
      faults: { epp: "decode-only" },
    });
    await job.submit();
    await job.expectEnd("FAILED");
    expect(job.status.cause.reason).toContain("not disaggregated");
    expect(job.standIns.starts("client")).toEqual([]);
  });

  test("scancel during the sweep: CANCELLED, with finished points kept", async (context) => {
    const job = await SlurmJob.create(context, {
      faults: { ...HANG_AT_SECOND, vllm: "stubborn" },
    });
    await job.submit();
    await job.waitFor("the second point", () => job.standIns.isMidSweep());
    await job.cancel();
    await job.expectEnd("CANCELLED");
    expect(job.points).toEqual({ 1: "passed" });
    expect(job.results()).toEqual(["job_c1_gpus_8_ctx_4_gen_4.json"]);
  });

  test.for<[string, Faults]>([
    ["COMPLETED", { vllm: "stubborn" }],
    [
      "FAILED",
      { "vllm@0": "stubborn", "vllm@1": "die-in-sweep", ...HANG_AT_SECOND },
    ],
  ])(
    "engines that ignore SIGTERM do not outlive a %s job",
    async ([state, faults], context) => {
      const job = await SlurmJob.create(context, { faults });
      await job.submit();
      await job.expectEnd(state);
      expect(job.points[1]).toBe("passed");
    },
  );
});
