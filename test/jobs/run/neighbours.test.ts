// Jobs that share a machine.
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import type { Scenario } from "../../support/job-site.js";
import { until } from "../../support/processes.js";
import { holdPort, LoopbackJob, valueOf } from "./loopback.js";

const SMALL = { tp: 1, dp: 1, "enable-expert-parallel": false };
const ALONE = {
  prefill: undefined,
  decode: undefined,
  aggregated: SMALL,
  router: { kind: "none" },
};
const SERVING = { ...ALONE, benchmark: undefined, serve: {} };
const SPLIT = { "share-nodes": true, prefill: SMALL, decode: SMALL };

const create = (job: object, rest: Scenario = {}) =>
  LoopbackJob.create({ ...rest, job: { allow: ["idle-gpus"], ...job } });
const runSh = (job: LoopbackJob, env = {}) =>
  job.start([join(job.folder, "run.sh")], { env });
const enginePorts = (job: LoopbackJob) =>
  job.standIns
    .starts("vllm")
    .map(({ argv }) => Number(valueOf(argv, "--port")));

test.each([
  ["no router", ALONE, "none", 2],
  ["llm-d, in Docker", SPLIT, "docker", 4],
])(
  "two runs started together have their own engines and GPUs: %s",
  async (_, keys, runtime, engines) => {
    const job = await create(keys, {
      cluster: { container: { runtime, image: "vllm:1" } },
      faults: { vllm: "slow-boot" },
    });
    const runs = await Promise.all([runSh(job).done, runSh(job).done]);
    for (const { status, output } of runs) expect(status, output).toBe(0);
    const gpus = job.standIns
      .starts("vllm")
      .map(({ env }) => env.CUDA_VISIBLE_DEVICES);
    expect(new Set(gpus).size).toBe(engines);
    const ports = enginePorts(job);
    expect(new Set(ports).size).toBe(engines);
    const served = ports.map(
      (port) => job.standIns.requests().filter((r) => r.port === port).length,
    );
    expect(served[0]).toBeGreaterThan(2);
    expect(served).toEqual(ports.map(() => served[0]));
  },
);

test("of two runs that name one GPU, one fails before its engine starts", async () => {
  const job = await create(ALONE, { faults: { vllm: "slow-boot" } });
  const env = { CUDA_VISIBLE_DEVICES: "3" };
  const runs = await Promise.all([runSh(job, env).done, runSh(job, env).done]);
  expect(runs.filter(({ status }) => status !== 0)).toMatchObject([
    { stdout: expect.stringContaining("preflight: another run has GPU 3") },
  ]);
  expect(job.standIns.starts("vllm")).toHaveLength(1);
});

test("a server does not leave the port that its recipe states, but its other ports move", async () => {
  const job = await create({ ...SERVING, router: undefined });
  await holdPort(job.ports.vllm, "127.0.0.1");
  const first = runSh(job);
  await until(
    () => first.output(),
    () =>
      first
        .output()
        .includes(`serving at http://127.0.0.1:${job.ports.envoy} `),
  );
  expect(enginePorts(job)).not.toContain(job.ports.vllm);
  expect((await runSh(job).done).stdout).toContain(
    `port ${job.ports.envoy}, which envoy needs, is already in use`,
  );
  expect(job.standIns.starts("vllm")).toHaveLength(1);
});

test("nodes that are shared agree on ports that are free on all of them", async () => {
  const job = await LoopbackJob.create({
    cluster: { slurm: { options: { exclusive: false } } },
  });
  await holdPort(job.ports.vllm, "127.0.1.1");
  await holdPort(job.ports.vllm + 20, "127.0.1.2");
  await job.expectEnd("COMPLETED");
  const [prefill, decode] = enginePorts(job);
  expect(prefill).toBeGreaterThanOrEqual(job.ports.vllm + 40);
  expect(decode).toBe(prefill);
});

test("a program that takes the port while the engine loads is not measured", async () => {
  const job = await create(ALONE, { faults: { vllm: "never-ready" } });
  const run = runSh(job);
  await until(
    () => run.output(),
    () => enginePorts(job).length > 0,
  );
  const asked = new Set<string | undefined>();
  const stranger = createServer(({ url }, response) => {
    asked.add(url);
    response.end();
  }).listen(enginePorts(job)[0], "127.0.0.1");
  onTestFinished(() => void stranger.close());
  expect((await run.done).status).toBe(1);
  expect(job.status.cause).toMatchObject({
    program: "vllm-aggregated-0",
    reason: expect.stringContaining("a program that the job did not start"),
  });
  expect([...asked]).toEqual(["/health"]);
});

test("a node whose run.sh has gone by the end of its checks starts no engine", async () => {
  const job = await create(ALONE, {
    cluster: { container: { runtime: "docker", image: "vllm:1" } },
  });
  job.standIns.script("docker", `${job.standIns.command("docker")} </dev/null`);
  const { status, output } = await runSh(job).done;
  expect([status, job.standIns.starts("vllm")], output).toEqual([1, []]);
  expect(output).toContain("is 127.0.0.1 on lo");
});

test("a job of one node keeps to loopback under Slurm too", async () => {
  const job = await create(SPLIT);
  await job.submit().done;
  const { cwd } = job.standIns.starts("sbatch")[0]!;
  const env = {
    SLURM_JOB_ID: "1",
    SLURM_SUBMIT_DIR: cwd,
    ALL_IPS: "127.0.1.9",
  };
  const { status, output } = await job.start(["bash", "job.slurm"], {
    cwd,
    env,
  }).done;
  expect(status, output).toBe(0);
  for (const start of job.standIns.starts("vllm")) {
    expect(valueOf(start.argv, "--host")).toBe("127.0.0.1");
    expect(start.env.NODE_EXTERNAL_IP).toBe("127.0.1.9");
  }
});

test("kill -9 of run.sh's process group leaves nothing, and frees its claims", async () => {
  const job = await create(ALONE, {
    faults: { vllm: "stubborn", client: "hang" },
  });
  const run = runSh(job);
  await until(
    () => run.output(),
    () => job.standIns.isMidSweep(),
  );
  const claims = () =>
    readFileSync("/proc/net/unix", "utf8").includes(
      `@rigsmith/port/${enginePorts(job)[0]}`,
    );
  expect(claims()).toBe(true);
  process.kill(-run.pid, "SIGKILL");
  await until(
    () => job.leftOver().join("; "),
    () => job.leftOver().length === 0,
    10,
  );
  expect(claims()).toBe(false);
});
