import { expect, test } from "vitest";
import { rigsmith, tempProject, type Files } from "../support/project.js";
import {
  bareRun,
  gate,
  json,
  plan,
  record,
  recordedRun,
  result,
  runFiles,
} from "./support.js";

const OLD = runFiles("old");
const C8 = "job_short_c8_r1_gpus_2.json";
const C16 = "job_short_c16_r1_gpus_2.json";
const firstOnly = (status: object): Files => ({
  ...bareRun("new", {
    status: { points: [{ result: C8, state: "passed" }], ...status },
  }),
  [`new/${C8}`]: result(),
});
const scored = (folder: string, score: number): Files => ({
  ...runFiles(folder, { plan: { eval: {} } }),
  [`${folder}/eval/m/results_1.json`]: json({
    results: {
      gsm8k: { "exact_match,none": score, "exact_match_stderr,none": 0.03 },
    },
  }),
});
const bare = (old: object, fresh: object): Files => ({
  "old/a.json": result(old),
  "new/a.json": result(fresh),
});
const lengths = (isl: number) => ({
  total_input_tokens: isl * 100,
  total_output_tokens: 2000,
});
const recorded = (old: object, fresh: object): Files => ({
  ...recordedRun("old", [record("p", old)]),
  ...recordedRun("new", [record("p", fresh)]),
});
const failed = (folder: string, program: string) =>
  runFiles(folder, { status: { state: "FAILED", cause: { program } } });
const searched = (folder: string, name: string, answer?: number) => {
  const search = { over: "concurrency" };
  const ended = { ...search, workload: name, state: "finished", answer };
  const files = runFiles(folder, {
    status: { searches: answer ? [{ ...ended, missed: answer + 1 }] : [] },
  });
  const own = JSON.parse(files[`${folder}/plan.json`] as string);
  own.benchmarks.push({ name, isl: 64, osl: 8, points: [], search });
  return { ...files, [`${folder}/plan.json`]: json(own) };
};
const { "new/status.json": _, ...withoutStatus } = runFiles("new");
const halved = { ...record("p").figures, total_token_throughput: 3000 };

test.each<[string, Files, string]>([
  [
    "half the throughput, after one stray old repeat",
    {
      ...runFiles("old", { speeds: [0.45, 1, 1] }),
      ...runFiles("new", { speeds: [0.5, 0.5, 0.5] }),
    },
    "2 worse",
  ],
  [
    "two of three repeats that crashed",
    {
      ...runFiles("old", { speeds: [1, 1, 1] }),
      ...runFiles("new", { speeds: [1, 0, 0] }),
    },
    "2 broke",
  ],
  [
    "more crashed repeats than before",
    {
      ...runFiles("old", { speeds: [1, 1, 0] }),
      ...runFiles("new", { speeds: [1, 0, 0] }),
    },
    "2 broke",
  ],
  [
    "a point that now loses requests",
    { ...OLD, ...runFiles("new"), [`new/${C8}`]: result({ completed: 97 }) },
    "97 of 100",
  ],
  [
    "a run that was killed",
    { ...OLD, ...firstOnly({ state: "RUNNING" }) },
    "no result yet",
  ],
  ["a planned point with no result", { ...OLD, ...firstOnly({}) }, "1 broke"],
  [
    "a result that is cut short",
    { ...OLD, ...runFiles("new"), [`new/${C16}`]: "{" },
    "cannot be read",
  ],
  [
    "a run that failed after its points",
    { ...OLD, ...runFiles("new", { status: { state: "FAILED" } }) },
    "new is FAILED",
  ],
  [
    "a status.json that is cut short",
    { ...OLD, ...runFiles("new"), "new/status.json": '{"state": "FAI' },
    "2 broke",
  ],
  [
    "a status.json that is gone",
    {
      ...OLD,
      ...withoutStatus,
      "new/record.json": json({ format: 1, nodes: [] }),
    },
    "new is LOST",
  ],
  [
    "an old status.json that is cut short",
    { ...OLD, ...runFiles("new"), "old/status.json": '{"state": "COM' },
    "old is LOST",
  ],
  [
    "another failure than before",
    { ...failed("old", "benchmark"), ...failed("new", "vllm-aggregated-0") },
    "new is FAILED",
  ],
  [
    "a search that was planned, and never ended",
    { ...searched("old", "s", 6), ...searched("new", "s") },
    "fell from 6 to none",
  ],
  [
    "a search that fell under another name",
    { ...searched("old", "s", 6), ...searched("new", "t", 1) },
    "fell from 6 to 1",
  ],
  [
    "a score that fell",
    { ...scored("old", 0.95), ...scored("new", 0) },
    "1 score is past",
  ],
  [
    "a score that is gone",
    { ...scored("old", 0.95), ...runFiles("new", { plan: { eval: {} } }) },
    "1 score is past",
  ],
  [
    "a point that NEW lacks, with no plan",
    { ...bare({}, {}), "old/b.json": result({ max_concurrency: 2 }) },
    "has no plan",
  ],
  [
    "half the throughput on unknown GPUs",
    bare({}, { total_token_throughput: 3000 }),
    "1 worse",
  ],
  [
    "a judged figure that is gone",
    bare({}, { median_ttft_ms: null }),
    "no median_ttft",
  ],
  [
    "shorter prompts",
    bare(lengths(90), lengths(55)),
    "were 90/20, and are 55/20",
  ],
  [
    "points that all fail on both sides",
    bare({ completed: 0 }, { completed: 0 }),
    "No point has a judged figure",
  ],
  [
    "a point that is now overloaded",
    recorded({}, { status: "overloaded" }),
    "1 broke",
  ],
  [
    "a loss in a point that stays overloaded",
    recorded(
      { status: "overloaded" },
      { status: "overloaded", figures: halved },
    ),
    "1 worse",
  ],
])("the gate fails %s", (_, files, words) => {
  const { status, stdout } = rigsmith(tempProject(files), [
    "compare",
    "old",
    "new",
    "--max-regression=5",
  ]);
  expect([status, stdout.replaceAll(/\s+/g, " ")]).toEqual([
    1,
    expect.stringContaining(words),
  ]);
});

test.each<[string, Files]>([
  [
    "a point that NEW's plan never had",
    { ...OLD, ...runFiles("new", { loads: [8] }) },
  ],
  [
    "the same failure as before",
    { ...failed("old", "eval"), ...failed("new", "eval") },
  ],
  [
    "a job's folder beside the new runs",
    {
      ...OLD,
      ...runFiles("new/a"),
      "new/out/plan.json": OLD["old/plan.json"]!,
    },
  ],
  [
    "a score that fell within its error",
    { ...scored("old", 0.95), ...scored("new", 0.89) },
  ],
  [
    "a point that loses as many requests as before",
    bare({ completed: 98 }, { completed: 97 }),
  ],
])("the gate passes %s", (_, files) => {
  expect(gate(files)).toMatchObject({ status: 0, passed: true });
});

test("a loss past the limit and within its noise is too short to tell", () => {
  const steadyOf = (figures: object) => ({
    steady: { figures, uncertainty: { total_token_throughput: 0.8 } },
  });
  const dir = tempProject(
    recorded(steadyOf(record("p").figures), steadyOf(halved)),
  );
  expect(
    rigsmith(dir, ["compare", "old", "new", "--max-regression=5"]),
  ).toMatchObject({
    status: 0,
    stdout: expect.stringContaining(
      "too short to tell: tput_per_gpu -50.0% ± 113.1%",
    ),
  });
});

test("in a sweep with 1% of noise, only the real loss is a change", () => {
  const loads = Array.from({ length: 60 }, (_, index) => index + 1);
  const side = (folder: string, phase: number, lossAt: number) =>
    loads.map((load) => {
      const by =
        (1 + 0.01 * Math.sin(load * phase)) * (load === lossAt ? 1.1 : 1);
      const figures = {
        max_concurrency: load,
        total_token_throughput: 6000 / by,
        median_tpot_ms: 20 * by,
        median_ttft_ms: 250 * by,
      };
      return [`${folder}/job_c${load}_gpus_1.json`, result(figures)];
    });
  const { points } = gate(
    Object.fromEntries([...side("old", 7, 0), ...side("new", 11, 32)]),
  );
  expect(points.filter((point: any) => point.verdict !== "same")).toMatchObject(
    [{ concurrency: 32, verdict: "worse" }],
  );
});

test.each([
  ["p99.9_itl", 1],
  ["median_e2el", 0],
  ["steady_median_ttft", 1],
])("--judge takes %s", (name, status) => {
  const files = bare({ "p99.9_itl_ms": 10 }, { "p99.9_itl_ms": 20 });
  expect(gate(files, "--judge", name).status).toBe(status);
});

test("what differed names the machines, their GPUs and the variables", () => {
  const side = (folder: string, index: number) => ({
    ...runFiles(folder),
    [`${folder}/plan.json`]: plan(
      { aggregated: 2 },
      {
        name: "job",
        expanded: ["N"],
        services: [{ name: "vllm", env: { OMP_NUM_THREADS: "${N}" } }],
      },
    ),
    [`${folder}/record.json`]: json({
      format: 1,
      nodes: [
        {
          node: 0,
          host: `h${index}`,
          cpu: `Xeon ${index}`,
          gpus: [{ index: 0 }, { index: 1 }],
        },
      ],
      services: {
        vllm: {
          node: 0,
          gpus: [`${index}`],
          env: { OMP_NUM_THREADS: `${index + 4}` },
        },
      },
    }),
  });
  const { differences } = gate({ ...side("old", 0), ...side("new", 1) });
  expect(
    differences.map((one: any) => [one.subject, one.old, one.new]),
  ).toEqual([
    ["CPU", "Xeon 0", "Xeon 1"],
    ["host", "h0", "h1"],
    ["GPUs used", "0", "1"],
    ["OMP_NUM_THREADS", "4", "5"],
  ]);
});
