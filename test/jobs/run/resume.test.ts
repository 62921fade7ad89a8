import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { expect, test } from "vitest";
import { SWEEP, type Scenario } from "../../support/job-site.js";
import { LoopbackJob } from "./loopback.js";

const ALONE = {
  prefill: undefined,
  decode: undefined,
  aggregated: { "enable-expert-parallel": false },
  router: { kind: "none" },
  benchmark: undefined,
};

const create = ({ job, faults }: Scenario) =>
  LoopbackJob.create({ faults, job: { ...ALONE, ...job } });
const script = (
  job: LoopbackJob,
  name: string,
  args: string[] = [],
  env = {},
) => job.start([join(job.folder, name), ...args], { env }).done;
const lastRun = (job: LoopbackJob) => job.runDirs().sort().at(-1)!;
const setFaults = (job: LoopbackJob, faults: object) =>
  writeFileSync(join(job.standIns.dir, "faults.json"), JSON.stringify(faults));

test("workloads go on after a failed point, and each resumed run does only what is left", async () => {
  const job = await create({
    job: {
      benchmarks: { a: SWEEP, b: { ...SWEEP, concurrency: [2], repeats: 2 } },
      eval: { "min-score": 0.5 },
    },
    faults: { "client@4": "crash", lm_eval: "crash" },
  });
  const counts = () =>
    (["client", "lm_eval"] as const).map(
      (program) => job.standIns.starts(program).length,
    );
  const first = await script(job, "run.sh");
  expect(job.status.points, first.output).toMatchObject([
    { workload: "a", state: "passed" },
    { workload: "a", state: "failed" },
    { workload: "b", repeat: 1, state: "passed" },
    { workload: "b", repeat: 2, state: "passed" },
  ]);

  expect(first.stdout).toContain(
    `. To keep what passed: ${job.folder}/run.sh --resume ${lastRun(job)}\n`,
  );

  setFaults(job, { "client@4": "crash" });
  const second = await script(job, "run.sh", ["--resume", lastRun(job)]);
  expect(second.stdout).toMatch(/^FAILED .* at concurrency 4 of a, /m);
  expect(counts()).toEqual([5, 2]);

  setFaults(job, {});
  const third = await script(job, "run.sh", [`--resume=${lastRun(job)}/`]);
  expect([third.status, counts()], third.output).toEqual([0, [6, 2]]);
  const whole = {
    status: "ok",
    run_state: "COMPLETED",
    scores: [{ score: 0.5 }],
  };
  expect(
    JSON.parse(await job.rigsmith("report", "--json", job.logs)),
  ).toMatchObject([
    { ...whole, workload: "a", concurrency: 1 },
    { ...whole, workload: "a", concurrency: 4 },
    { ...whole, workload: "b", repeats: 2 },
  ]);

  const [earliest, , latest] = job.runDirs().sort() as [string, string, string];
  const refusal = async (run: string, env = {}) => {
    const { status, stderr } = await script(
      job,
      "submit.sh",
      ["--resume", run],
      env,
    );
    return status === 1 && stderr;
  };
  expect(await refusal(latest)).toContain("no point or evaluation left");
  expect(await refusal(job.logs)).toContain("not a run's folder");
  expect(await refusal(earliest, { MODEL_DIR: "/other" })).toContain(
    "its weights were not",
  );
  rmSync(
    join(
      latest,
      job.results().find((name) => name.includes("_a_c4_"))!,
    ),
  );
  expect(await refusal(latest)).toBe(false);
  expect(
    JSON.parse(await job.rigsmith("status", "--json", lastRun(job))).at(-1),
  ).toMatchObject({
    state: "QUEUED",
    jobId: "4242",
    resumes: expect.stringContaining(basename(latest)),
  });
  await job.generate({
    job: {
      ...ALONE,
      ports: job.ports,
      benchmarks: { a: SWEEP },
      env: { A: "1" },
    },
  });
  expect(await refusal(earliest)).toContain("env.A was not set and is 1");
  expect(job.runDirs()).toHaveLength(4);
}, 600_000);

test("a resume is refused before the boot for what a node shows, and keeps nothing of another version", async () => {
  const job = await create({
    job: { benchmark: SWEEP, "cache-dir": { expand: "${HOME}/caches" } },
    faults: { "client@4": "crash" },
  });
  const resume = (env = {}) =>
    script(job, "run.sh", ["--resume", lastRun(job)], env);
  const statuses = async () =>
    JSON.parse(await job.rigsmith("report", "--json", job.logs)).map(
      (row: any) => row.status,
    );
  await script(job, "run.sh");
  expect(job.standIns.starts("vllm")[0]!.env.VLLM_CACHE_ROOT).toMatch(/vllm$/);
  const path = join(lastRun(job), "record.json");

  const refused = await resume({ NCCL_ALGO: "Tree", TRITON_CACHE_DIR: "/t" });
  expect(refused.stdout).toMatch(
    /^FAILED .*: resume: \S+ NCCL_ALGO was not set and is Tree\. Undo/m,
  );
  expect(job.standIns.starts("vllm")).toHaveLength(1);
  expect(await statuses()).toEqual(["ok", "failed"]);

  writeFileSync(path, readFileSync(path, "utf8").replace('"0.0.1"', '"0.0.0"'));
  setFaults(job, { vllm: "die-in-sweep", client: "hang" });
  expect((await resume()).stdout).toContain("was 0.0.0 and is 0.0.1");
  expect(await statuses()).toEqual(["failed", "failed"]);
}, 600_000);

test("a score below the minimum fails the job, and its points are no result", async () => {
  const job = await create({
    job: {
      benchmark: { ...SWEEP, concurrency: [1] },
      eval: { "min-score": 0.51 },
    },
  });
  await job.expectEnd("FAILED");
  const reason =
    "gsm8k scored 0.5 in exact_match,strict-match, and eval.min-score is 0.51";
  expect(job.status.cause).toMatchObject({ program: "lm_eval", reason });
  expect(
    JSON.parse(await job.rigsmith("report", "--json", job.logs)),
  ).toMatchObject([{ status: "failed", reason }]);
});

test("a data set that is missing stops the job before any engine starts", async () => {
  const job = await create({
    job: {
      benchmark: { concurrency: [1], dataset: { path: "/nowhere/p.jsonl" } },
    },
  });
  await job.expectEnd("FAILED");
  expect(job.status.cause.reason).toContain(
    "cannot read the data set /nowhere/p.jsonl",
  );
  expect(job.standIns.starts("vllm")).toEqual([]);
});
