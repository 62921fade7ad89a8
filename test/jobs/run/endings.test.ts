import { expect, test } from "vitest";
import { until } from "../../support/processes.js";
import type { Faults } from "../../support/stand-ins/index.js";
import { LoopbackJob } from "./loopback.js";

async function expectNothingLeft(job: LoopbackJob) {
  await until(
    () => job.leftOver().join("; "),
    () => job.leftOver().length === 0,
    10,
  );
}

test("EPP starts, and a request is sent, only when the slowest engine is up", async () => {
  const job = await LoopbackJob.create({
    job: { decode: { nodes: 2, workers: 2 } },
    faults: { "vllm@2": "slow-boot" },
  });
  await job.expectEnd("COMPLETED");
  expect(job.standIns.times("up")).toHaveLength(3);
  const up = Math.max(...job.standIns.times("up"));
  expect(job.standIns.starts("epp")[0]!.time).toBeGreaterThanOrEqual(up);
  expect(job.standIns.requests()[0]!.time).toBeGreaterThanOrEqual(up);
});

test("a gate that fails says what the network does", async () => {
  const job = await LoopbackJob.create({
    job: { timeouts: { ready: "1s" } },
    faults: { "vllm@0": "never-ready" },
  });
  await job.expectEnd("FAILED");
  expect(job.status.cause).toMatchObject({
    node: 0,
    program: "vllm-prefill-0",
    reason: `was not ready within 1 s: the TCP connection to 127.0.1.1:${job.ports.vllm} is refused: nothing listens yet, or a firewall rejects it; the route stays on this node`,
  });
});

test("healthy engines that cannot complete a request never get a benchmark", async () => {
  const job = await LoopbackJob.create({
    faults: { "vllm@0": "fail-completions" },
  });
  await job.expectEnd("FAILED");
  expect(job.status.cause).toMatchObject({
    reason: expect.stringContaining("HTTP 500"),
    logTail: "NIXL handshake failed",
  });
  expect(job.standIns.starts("client")).toEqual([]);
});

test.each<[Faults, number, string, string]>([
  [{ "vllm@0": "die-in-sweep" }, 0, "vllm-prefill-0", "exited with status 4"],
  [{ "vllm@0": "quit-in-sweep" }, 0, "vllm-prefill-0", "exited with status 0"],
  [
    { "pd-sidecar": "die-in-sweep" },
    1,
    "pd-sidecar-decode-0",
    "exited with status 4",
  ],
  [{ epp: "die-at-boot" }, 1, "epp", "exited with status 3"],
  [{ envoy: "die-in-sweep" }, 1, "envoy", "exited with status 4"],
])(
  "%j fails the job, and nothing is left",
  async (faults, node, program, reason) => {
    const job = await LoopbackJob.create({
      faults: { ...faults, client: "hang" },
    });
    await job.expectEnd("FAILED");
    expect(job.status).toMatchObject({
      state: "FAILED",
      cause: { node, program, reason },
    });
    await expectNothingLeft(job);
  },
);

test("the end of any log fits into status.json", async () => {
  const job = await LoopbackJob.create();
  const noise = String.raw`for i in {1..50}; do echo "模型 模型 模型 modèle $i"; done; printf '\e[31m"quoted" \\ \xff\t%%s\e[0m\r50%%\r100%%\n'`;
  job.standIns.script("vllm", `${noise}; exit 1`);
  await job.run();
  const lines = job.status.cause.logTail.split("\n");
  expect(lines).toHaveLength(20);
  expect(lines.slice(-4)).toEqual([
    "模型 模型 模型 modèle 50",
    '"quoted" \\ \uFFFD %s',
    "50%",
    "100%",
  ]);
});

test("an engine gets time to end by itself", async () => {
  const job = await LoopbackJob.create();
  const engine = job.standIns.command("vllm");
  job.standIns.script(
    "vllm",
    `[[ $1 == serve ]] || ${engine}\ntrap 'sleep 0.3; echo tidied; exit' TERM\n(${engine}) & wait`,
  );
  await job.expectEnd("COMPLETED");
  expect(job.read("logs/vllm-prefill-0.log")).toContain("tidied");
});

test("SIGTERM ends the run as CANCELLED, with programs that ignore it and their daemons", async () => {
  const job = await LoopbackJob.create({
    faults: { vllm: "stubborn", "client@4": "hang" },
  });
  const batch = await job.startBatch();
  await until(
    () => batch.output(),
    () => job.standIns.isMidSweep(),
  );
  batch.kill();
  await batch.done;
  expect(job.status.state).toBe("CANCELLED");
  expect(job.points).toEqual({ 1: "passed" });
  await expectNothingLeft(job);
});

test("a signal is acted on in full, however long that takes", async () => {
  const job = await LoopbackJob.create({ faults: { client: "hang" } });
  const batch = await job.startBatch();
  await until(
    () => batch.output(),
    () => job.standIns.isMidSweep(),
  );
  job.standIns.script(
    "scontrol",
    "sleep 1; echo JobState=COMPLETING Reason=TimeLimit",
  );
  process.kill(batch.pid);
  await batch.done;
  expect(job.status.state).toBe("TIMEOUT");
  await expectNothingLeft(job);
});

test("a node that alone is signalled stops its programs, and blames none of them", async () => {
  const job = await LoopbackJob.create({
    faults: { "vllm@0": "stubborn", client: "hang" },
  });
  const batch = await job.startBatch();
  await until(
    () => batch.output(),
    () => job.standIns.isMidSweep(),
  );
  process.kill(job.standIns.starts("vllm")[0]!.ppid);
  await batch.done;
  expect(job.status).toMatchObject({
    state: "FAILED",
    cause: { program: "srun" },
  });
  await expectNothingLeft(job);
});

test("the job ends right where srun passes no input to the nodes", async () => {
  const job = await LoopbackJob.create();
  job.standIns.script("srun", `${job.standIns.command("srun")} </dev/null`);
  await job.expectEnd("COMPLETED");
  await expectNothingLeft(job);
});

test("srun's own failure is the cause when no node starts", async () => {
  const job = await LoopbackJob.create();
  job.standIns.script(
    "srun",
    "echo 'pyxis: failed to import the image' >&2; exit 1",
  );
  await job.expectEnd("FAILED");
  expect(job.status.cause).toMatchObject({
    node: null,
    program: "srun",
    logTail: "pyxis: failed to import the image",
  });
});

test.each([
  ["in the words of Pyxis", "", /did: enroot-mount: no such folder$/],
  ["by its last lines without Python", "exit 1", /before the run did$/],
])(
  "a container that does not start is explained %s",
  async (_, python, why) => {
    const job = await LoopbackJob.create();
    job.standIns.script(
      "srun",
      `printf 'slurmstepd: error: pyxis: %s\\n' "couldn't start container" '    enroot-mount: no such folder'
    for task in {0..30}; do echo "srun: error: node1: task $task: Exited with exit code 1"; done; exit 1`,
    );
    if (python) job.standIns.script("python3", python);
    await job.expectEnd("FAILED");
    expect(job.status.cause.reason).toMatch(why);
    expect(job.status.cause.logTail).toContain("task 30");
  },
);
