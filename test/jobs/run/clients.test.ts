import { expect, test } from "vitest";
import { SWEEP } from "../../support/job-site.js";
import { tempProject } from "../../support/project.js";
import { LoopbackJob, REQUEST, valueOf } from "./loopback.js";

const valuesOf = (job: LoopbackJob, flag: string) =>
  job.standIns.starts("client").map(({ argv }) => valueOf(argv, flag));

test("`vllm bench serve` runs each point in order, through Envoy", async () => {
  const job = await LoopbackJob.create({
    job: {
      benchmark: {
        ...SWEEP,
        concurrency: "64x1",
        "result-name": "r",
        args: { seed: 7 },
      },
      decode: { nodes: 2 },
    },
  });
  expect(await job.run()).toMatchObject({ status: 0, stderr: "" });
  expect(valuesOf(job, "--max-concurrency")).toEqual(["64", "1"]);
  expect(valuesOf(job, "--num-prompts")).toEqual(["640", "16"]);
  expect(valuesOf(job, "--seed")).toEqual(["7", "7"]);
  expect(valuesOf(job, "--tokenizer")).toEqual([job.model, job.model]);
  expect(valuesOf(job, "--base-url")[0]).toBe(
    `http://127.0.0.1:${job.ports.envoy}`,
  );
  expect(job.results()).toEqual([
    "r_c1_gpus_12_ctx_4_gen_8.json",
    "r_c64_gpus_12_ctx_4_gen_8.json",
  ]);
  expect(job.status).toMatchObject({
    format: 1,
    job: "job",
    state: "COMPLETED",
    cause: null,
    points: [
      {
        concurrency: 64,
        result: "r_c64_gpus_12_ctx_4_gen_8.json",
        requested: 640,
        completed: 640,
        state: "passed",
      },
      { concurrency: 1 },
    ],
  });
});

test("InferenceX's library runs the sweep and the evaluation", async () => {
  const job = await LoopbackJob.create({
    job: {
      benchmark: { ...SWEEP, client: "inferencex", "extra-args": "--dsv4" },
      eval: {},
    },
  });
  await job.expectEnd("COMPLETED", { INFERENCEX_DIR: job.standIns.inferencex });
  expect(valuesOf(job, "--result-filename")).toEqual([
    "job_c1_gpus_8_ctx_4_gen_4",
    "job_c4_gpus_8_ctx_4_gen_4",
  ]);
  expect(valuesOf(job, "--random-range-ratio")).toEqual(["0.8", "0.8"]);
  expect(job.standIns.starts("client")[0]!.argv).toContain("--dsv4");
  expect(JSON.parse(job.read("meta_env.json"))).toEqual({
    conc: 4,
    requests: 4,
    flags: `--framework lm-eval --port ${job.ports.envoy}`,
  });
});

test("a command of the user's learns each point from its environment", async () => {
  const command = `echo "$BASE_URL $MODEL_NAME $ISL $OSL $CONCURRENCY $NUM_PROMPTS" >>seen; ${REQUEST}`;
  const job = await LoopbackJob.create({
    job: { benchmark: { ...SWEEP, client: "command", command } },
  });
  await job.expectEnd("COMPLETED");
  const shared = `http://127.0.0.1:${job.ports.envoy} org/model 100 20`;
  expect(job.read("seen")).toBe(`${shared} 1 16\n${shared} 4 40\n`);
  expect(
    JSON.parse(await job.rigsmith("report", "--json", job.logs)),
  ).toMatchObject(
    Array(2).fill({
      status: "unmeasured",
      reason: expect.stringContaining("answered 16 requests with 256 tokens"),
    }),
  );
});

test("such a command is searched and given its rates, and a miss fails nothing", async () => {
  const command = `echo "$REQUEST_RATE" >>rates; ${REQUEST.replace("16", "+process.env.NUM_PROMPTS")}
    printf '{"completed": %d, "duration": 1, "output_throughput": 9, "p99_ttft_ms": %d, "p90_ttft_ms": %d, "median_ttft_ms": %d}' \\
      "$NUM_PROMPTS" $((\${CONCURRENCY:-1} * 100)){,,} >"$RESULT_FILE"`;
  const own = { client: "command", command, "min-prompts": 24 };
  const job = await LoopbackJob.create({
    job: {
      benchmark: undefined,
      benchmarks: {
        rates: { ...own, "request-rate": [0.25] },
        most: {
          ...own,
          concurrency: { search: { max: 4 } },
          slo: { ttft: "250ms", attainment: "75%" },
        },
      },
    },
  });
  await job.expectEnd("COMPLETED");
  expect(job.read("rates")).toMatch(/^0.25\n\n/);
  expect(job.status.searches).toMatchObject([
    { workload: "most", state: "finished", answer: 2, sure: true, missed: 3 },
  ]);
  const rows = JSON.parse(await job.rigsmith("report", "--json", job.logs));
  for (const row of [
    { request_rate: 0.25, status: "ok" },
    { concurrency: 2, slo_met: true, slo_sure: true },
    { concurrency: 3, slo_met: false, status: "ok" },
  ])
    expect(rows).toContainEqual(expect.objectContaining(row));
});

test("a result that such a command writes is judged, and so is one that does nothing", async () => {
  const command = `case $CONCURRENCY in
    1 | 4) ${REQUEST}; echo '{"completed": 16}' >"$RESULT_FILE" ;;
    5) echo '{"error": "refused"}' >"$RESULT_FILE" ;;
  esac`;
  const job = await LoopbackJob.create({
    job: {
      benchmark: {
        ...SWEEP,
        concurrency: [1, 4, 5, 6],
        client: "command",
        command,
      },
    },
  });
  await job.expectEnd("FAILED");
  expect(job.status.points.map(({ reason }: any) => reason)).toEqual([
    undefined,
    "only 16 of 40 requests completed, and 38 must",
    "the result has no `completed` count, and it says: refused",
    "the engines generated no token during the point",
  ]);
});

test.each([
  ["complete-90-percent", "only 36 of 40 requests completed, and 38 must"],
  ["no-result", "the client wrote no result"],
  ["crash", "the client exited with status 2"],
] as const)(
  "the sweep goes on after a point with %s, and the job fails",
  async (fault, reason) => {
    const job = await LoopbackJob.create({
      job: { benchmark: { ...SWEEP, concurrency: [4, 8] } },
      faults: { "client@4": fault },
    });
    expect(await job.run()).toMatchObject({
      status: 1,
      stdout: expect.stringContaining(
        `FAILED on node 1 (node2): benchmark: at concurrency 4, ${reason}`,
      ),
    });
    expect(job.status.points).toMatchObject([
      { state: "failed", reason },
      { state: "passed" },
    ]);
  },
);

test("`min-completed` sets how many requests must complete", async () => {
  const job = await LoopbackJob.create({
    job: { benchmark: { ...SWEEP, "min-completed": 0.9 } },
    faults: { "client@4": "complete-90-percent" },
  });
  await job.expectEnd("COMPLETED");
});

test("the sweep stops when a point times out and the engines still do not answer", async () => {
  const job = await LoopbackJob.create({
    job: { timeouts: { benchmark: "1s" } },
    faults: { "vllm@0": "deadlock-in-sweep" },
  });
  job.standIns.script(
    "vllm",
    `[[ $1 == bench && $* != *--help ]] && : >${job.standIns.dir}/mid-sweep && exec sleep 500\n${job.standIns.command("vllm")}`,
  );
  await job.expectEnd("FAILED");
  expect(job.points).toEqual({ 1: "failed" });
  expect(job.status.cause.reason).toMatch(
    /timed out after 1 s, and then a single request got no answer/,
  );
});

test("a point whose requests skipped prefill is failed, and ends the sweep", async () => {
  const job = await LoopbackJob.create({
    faults: { epp: "decode-only-in-sweep" },
  });
  await job.expectEnd("FAILED");
  expect(job.points).toEqual({ 1: "failed" });
  expect(job.status.cause).toMatchObject({
    program: "epp",
    reason:
      "requests were not disaggregated: 4 went to decode only, and 1 through prefill",
  });
});

test("an EPP that keeps no count of its decisions gets a warning", async () => {
  const job = await LoopbackJob.create({ faults: { epp: "no-metrics" } });
  expect(await job.run()).toMatchObject({
    status: 0,
    stdout: expect.stringContaining("warning: EPP's metrics do not say"),
  });
});

test.each([
  ["the sweep's highest", { eval: {} }, 4],
  ["its own", { eval: { concurrency: 3 }, benchmark: undefined }, 3],
])(
  "lm-eval's concurrency is %s, and meta_env.json records it",
  async (_, keys, conc) => {
    const job = await LoopbackJob.create({ job: keys });
    await job.expectEnd("COMPLETED");
    const { argv } = job.standIns.starts("lm_eval")[0]!;
    expect(valueOf(argv, "--model_args")).toContain(`num_concurrent=${conc},`);
    expect(JSON.parse(job.read("meta_env.json"))).toMatchObject({
      conc,
      model: "org/model",
    });
    expect(job.find("eval/org__model")).toBeDefined();
  },
);

test.each([
  ["crash", "90s", "exited with status 2"],
  ["hang", "1s", "timed out after 1 s"],
] as const)(
  "lm-eval's %s fails the job, and keeps the points",
  async (fault, limit, reason) => {
    const job = await LoopbackJob.create({
      job: { eval: {}, timeouts: { eval: limit } },
      faults: { lm_eval: fault },
    });
    await job.expectEnd("FAILED");
    expect(job.status.cause).toMatchObject({ program: "lm_eval", reason });
    expect(job.points).toEqual({ 1: "passed", 4: "passed" });
  },
);

test("each point replays a whole trace, and is judged on its length", async () => {
  const line = {
    timestamp: 0,
    input_length: 9,
    output_length: 9,
    hash_ids: [1],
  };
  const dir = tempProject({
    "a trace": `${JSON.stringify(line)}\n`.repeat(300),
  });
  const dataset = { path: `${dir}/a trace`, format: "trace" };
  const job = await LoopbackJob.create({
    job: { benchmark: { concurrency: [4], dataset } },
  });
  const { status, stdout } = await job.run();
  expect(status, stdout).toBe(0);
  expect(valuesOf(job, "--num-prompts")).toEqual(["300"]);
  expect(job.status.points).toMatchObject([{ requested: 300, completed: 300 }]);
});
