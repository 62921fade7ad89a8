import { expect, test } from "vitest";
import { LoopbackJob, valueOf } from "./loopback.js";

const TENSOR = { nodes: 2, tp: 8, "enable-expert-parallel": false };

const addressesOf = (job: LoopbackJob) =>
  job.endpoints.map(
    ({ labels, address, port }) =>
      `${labels["llm-d.ai/role"]} ${address}:${port}`,
  );

test("followers are told their own engine's leader", async () => {
  const job = await LoopbackJob.create({
    job: { prefill: { nodes: 4, workers: 2 }, decode: TENSOR },
  });
  expect(await job.runRanks()).toMatchObject({ status: 0 });
  job.expectPlannedServices();
  const engines = job.standIns.starts("vllm");
  const leaders = engines.map(
    ({ argv }) =>
      valueOf(argv, "--data-parallel-address") ??
      valueOf(argv, "--master-addr"),
  );
  expect(leaders).toEqual([1, 1, 3, 3, 5, 5].map((host) => `127.0.1.${host}`));
});

test("two decode engines have one coordinator, and a sidecar each", async () => {
  const job = await LoopbackJob.create({
    job: { decode: { nodes: 2, workers: 2 } },
  });
  await job.expectEnd("COMPLETED");
  const ranksOf = (program: "epp" | "envoy" | "client" | "pd-sidecar") =>
    job.standIns.starts(program).map(({ rank }) => rank);
  expect([ranksOf("epp"), ranksOf("envoy"), ranksOf("client")]).toEqual([
    [1],
    [1],
    [1, 1],
  ]);
  expect(ranksOf("pd-sidecar")).toEqual([1, 2]);

  const { vllm, sidecar } = job.ports;
  expect(job.standIns.starts("pd-sidecar")[0]!.argv).toEqual([
    `--port=${sidecar}`,
    `--vllm-port=${vllm}`,
    "--kv-connector=nixlv2",
    "--secure-proxy=false",
  ]);
  expect(addressesOf(job)).toEqual([
    `prefill 127.0.1.1:${vllm}`,
    `decode 127.0.1.2:${sidecar}`,
    `decode 127.0.1.3:${sidecar}`,
  ]);
});

test("headless followers are neither endpoints nor waited for", async () => {
  const job = await LoopbackJob.create({
    job: { prefill: TENSOR, decode: TENSOR },
  });
  await job.expectEnd("COMPLETED");
  const headless = job.standIns
    .starts("vllm")
    .map(({ argv }) => argv.includes("--headless"));
  expect(headless).toEqual([false, true, false, true]);
  expect(addressesOf(job)).toEqual([
    `prefill 127.0.1.1:${job.ports.vllm}`,
    `decode 127.0.1.3:${job.ports.sidecar}`,
  ]);
});

test("tp 2 with expert parallel on two 8-GPU nodes is 8 ranks, 4 on each", async () => {
  const job = await LoopbackJob.create({
    cluster: { "gpus-per-node": 8 },
    job: { prefill: { nodes: 2, tp: 2 } },
  });
  await job.expectEnd("COMPLETED");
  const flags = ["size", "size-local", "start-rank"].map(
    (name) => `--data-parallel-${name}`,
  );
  const prefill = job.standIns.starts("vllm").slice(0, 2);
  expect(
    prefill.map(({ argv }) => flags.map((flag) => valueOf(argv, flag))),
  ).toEqual([
    ["8", "4", "0"],
    ["8", "4", "4"],
  ]);
});

test("engines that share a node divide the GPUs that Slurm gave the job", async () => {
  const small = { tp: 2, "enable-expert-parallel": false };
  const job = await LoopbackJob.create({
    job: { "share-nodes": true, prefill: small, decode: small },
  });
  await job.expectEnd("COMPLETED", { CUDA_VISIBLE_DEVICES: "GPU-a,GPU-b,6,7" });
  const engines = job.standIns.starts("vllm");
  expect(engines.map(({ env }) => env.CUDA_VISIBLE_DEVICES!).sort()).toEqual([
    "6,7",
    "GPU-a,GPU-b",
  ]);
  for (const name of ["VLLM_PORT", "VLLM_NIXL_SIDE_CHANNEL_PORT"])
    expect(engines[0]!.env[name]).not.toBe(engines[1]!.env[name]);
});

test("a job with too many processes for server.sh finds their table in the run's folder", async () => {
  const job = await LoopbackJob.create({
    job: { prefill: { nodes: 70, workers: 70 } },
    faults: { vllm: "die-at-boot" },
  });
  await job.startRank(69).done;
  expect(job.find("processes.sh")).toBeDefined();
  expect(job.standIns.starts("vllm")).toMatchObject([
    { env: { VLLM_NIXL_SIDE_CHANNEL_HOST: "127.0.1.70" } },
  ]);
});

test.each([
  [{ NODE_RANK: "2" }, "ranks are 0 to 1"],
  [{ NODE_RANK: "first" }, "ranks are 0 to 1"],
  [{ NODE_RANK: undefined, SLURM_PROCID: "7" }, "NODE_RANK is '7'"],
  [{ ALL_IPS: "127.0.1.1" }, "lists 1 addresses, but the job has 2 nodes"],
])("server.sh refuses %j", async (env, message) => {
  const job = await LoopbackJob.create();
  expect(await job.startRank(0, env).done).toMatchObject({
    status: 1,
    stderr: expect.stringContaining(message),
  });
});
