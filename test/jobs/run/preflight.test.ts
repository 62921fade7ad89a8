import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { SWEEP, type Scenario } from "../../support/job-site.js";
import { holdPort, LoopbackJob } from "./loopback.js";

/** The job must fail for this cause, with no engine started on any node. */
async function expectRefusal(
  job: LoopbackJob,
  cause: { node?: number; reason: RegExp; logTail?: string },
  env = {},
) {
  await job.expectEnd("FAILED", env);
  expect(job.status.cause).toMatchObject({
    ...cause,
    reason: expect.stringMatching(cause.reason),
  });
  expect(job.standIns.starts("vllm")).toEqual([]);
}

test.each(["vllm", "pd-sidecar", "epp", "envoy", "lm_eval"])(
  "%s is missing",
  async (program) => {
    const job = await LoopbackJob.create({
      job: { eval: {} },
      without: [program],
    });
    await expectRefusal(job, {
      reason: new RegExp(`^${program} is not on PATH`),
    });
  },
);

test.each<[string, Scenario, NodeJS.ProcessEnv, RegExp]>([
  [
    "the model is missing",
    {},
    { MODEL_DIR: "/no/such/model" },
    /cannot read the model at \/no\/such\/model/,
  ],
  [
    "a node has too few GPUs",
    { faults: { "nvidia-smi@0": "two-gpus" } },
    {},
    /prefill-0 needs GPUs 0,1,2,3, but this node has 2/,
  ],
  [
    "Slurm gave too few GPUs",
    {},
    { CUDA_VISIBLE_DEVICES: "0,1,2" },
    /this node has 3/,
  ],
  [
    "InferenceX's library is missing",
    {
      job: {
        benchmark: {
          ...SWEEP,
          client: "inferencex",
          "inferencex-dir": "/no/such",
        },
      },
    },
    {},
    /\/no\/such\/benchmarks\/benchmark_lib.sh/,
  ],
])("%s", async (_, scenario, env, reason) => {
  await expectRefusal(await LoopbackJob.create(scenario), { reason }, env);
});

test("a file of the model is a link to nowhere", async () => {
  const job = await LoopbackJob.create();
  symlinkSync("../../blobs/1234", join(job.model, "model.safetensors"));
  await expectRefusal(job, {
    reason: /cannot read the model's .*model.safetensors/,
  });
});

test("Envoy rejects its configuration", async () => {
  const job = await LoopbackJob.create({ faults: { envoy: "reject-config" } });
  await expectRefusal(job, {
    node: 1,
    reason: /envoy.yaml/,
    logTail: "no such field: colour",
  });
});

test.each([
  ["vllm", "127.0.1.1", 0],
  ["sidecar", "127.0.1.2", 1],
  ["envoy", "127.0.0.1", 1],
  ["epp-metrics", "127.0.0.1", 1],
] as const)("the %s port is taken", async (key, address, node) => {
  const job = await LoopbackJob.create();
  await holdPort(job.ports[key], address);
  await expectRefusal(job, {
    node,
    reason: new RegExp(`port ${job.ports[key]}.* in use`),
  });
});

test.each([
  ["127.0.0.1", "COMPLETED"],
  ["127.0.1.1", "FAILED"],
  ["0.0.0.0", "FAILED"],
] as const)(
  "with a listener on the handshake's port at %s, the job is %s",
  async (address, state) => {
    const job = await LoopbackJob.create({ job: { prefill: { nodes: 2 } } });
    await holdPort(job.ports.rpc, address);
    await job.expectEnd(state);
  },
);

const DENSE_MODEL = { model_type: "qwen3", num_hidden_layers: 2 };

test.each([
  DENSE_MODEL,
  { text_config: { ...DENSE_MODEL, num_experts: null } },
])("expert parallel is on, and the model's folder holds %j", async (config) => {
  const job = await LoopbackJob.create({
    job: { prefill: { tp: 4, "enable-expert-parallel": false } },
  });
  job.write("model/config.json", JSON.stringify(config, null, 2));
  await expectRefusal(job, {
    node: 1,
    reason: /no experts; set decode.enable-expert-parallel: false/,
  });
});

test.each([{ n_routed_experts: 256 }, { moe_num_experts: [64, 64] }])(
  "a model with %j passes for one with experts",
  async (experts) => {
    const job = await LoopbackJob.create();
    job.write(
      "model/config.json",
      JSON.stringify({ ...DENSE_MODEL, ...experts }, null, 2),
    );
    await job.expectEnd("COMPLETED");
  },
);

test("the disk of the logs is full", async () => {
  const job = await LoopbackJob.create({
    job: { "setup-script": "fill.sh" },
    files: {
      "fill.sh": `node -e 'fs.symlinkSync("/dev/full", "logs/node-" + process.env.NODE_RANK + ".log")'\n`,
    },
  });
  await expectRefusal(job, { reason: /cannot write to .*logs/ });
});

test("open files are raised to the hard limit, which must cover the peak concurrency", async () => {
  const job = await LoopbackJob.create({
    job: { benchmark: { ...SWEEP, concurrency: 300 } },
  });
  job.standIns.script("vllm", "ulimit -n; exit 1");
  const under = (hard: number) =>
    job.start(
      [
        "bash",
        "-c",
        `ulimit -n ${hard}; ulimit -Sn 256; exec "$0"`,
        `${job.folder}/server.sh`,
      ],
      { env: { ALL_IPS: "127.0.1.1,127.0.1.2" } },
    ).done;
  expect((await under(512)).stderr).toContain(
    "the limit on open files is 512, but the peak concurrency needs 856",
  );
  expect((await under(1000)).stderr).toMatch(/vllm-prefill-0.log:\n1000\n/);
});

test.each<[string, Scenario]>([
  ["is absent", { without: ["nvidia-smi"] }],
  ["cannot tell", { faults: { "nvidia-smi": "no-driver" } }],
])("the job runs where nvidia-smi %s", async (_, scenario) => {
  const job = await LoopbackJob.create(scenario);
  await job.expectEnd("COMPLETED");
});

test("the set-up script runs on each node, before the checks", async () => {
  const job = await LoopbackJob.create({
    job: { "setup-script": "prepare.sh", env: { WORD: "hello" } },
    files: {
      "prepare.sh": 'mkdir -p "$MODEL_DIR"\necho "$WORD from $NODE_RANK"\n',
    },
  });
  await job.expectEnd("COMPLETED", { MODEL_DIR: join(job.dir, "fetched") });
  for (const rank of job.ranks)
    expect(job.read(`logs/setup-${rank}.log`)).toMatch(
      new RegExp(`setup.sh\nhello from ${rank}\n$`),
    );
});

test("the set-up script fails on one node", async () => {
  const job = await LoopbackJob.create({
    job: { "setup-script": "prepare.sh" },
    files: {
      "prepare.sh": "[[ $NODE_RANK == 1 ]] || { echo no wheel; exit 5; }\n",
    },
  });
  await expectRefusal(job, {
    node: 0,
    reason: /exited with status 5/,
    logTail: "no wheel",
  });
});
