import { join } from "node:path";
import { expect, test } from "vitest";
import {
  ROOT,
  readTree,
  rigsmith,
  tempProject,
  type Files,
} from "../support/project.js";
import {
  json,
  record,
  recordedRun,
  result,
  rowsOf,
  runFiles,
} from "./support.js";

const tooWide = (text: string) =>
  text.split("\n").filter((line) => line.length > 100);

function matrixRuns(side: string, speeds: number[]): Files {
  const runs = ["64", "128"].flatMap((seqs) =>
    ["2", "4"].map((tp) => {
      const job = `qwen-sweep-max-num-batched-tokens-${seqs}-aggregated-tp-${tp}`;
      const matrix = {
        name: "qwen-sweep",
        axes: { "max-num-batched-tokens": seqs, tp },
      };
      const status = {
        state: "FAILED",
        jobId: "123456",
        cause: { reason: "a long cause ".repeat(20) },
      };
      return runFiles(`${side}/${job}`, {
        job,
        speeds,
        workloads: ["short", "long"],
        plan: { matrix },
        status,
      });
    }),
  );
  return Object.assign({}, ...runs);
}

test("tables fit 100 columns, and tell a matrix's jobs apart by its axes", () => {
  const dir = tempProject({
    ...matrixRuns("old", [1, 1.01]),
    ...matrixRuns("new", [0.8, 0]),
  });
  const [report, compare, status] = [
    ["report", "new"],
    ["compare", "old", "new", "--max-regression=5"],
    ["status", "new"],
  ].map((args) => rigsmith(dir, args, { PATH: "" }).stdout);
  for (const text of [report, compare])
    expect(text).toMatch(/ tp .*TTFT[^]*\b128 +4 +16 /);
  expect(
    tooWide(`${report}${compare}${status}`).filter(
      (line) => !line.includes("resume:"),
    ),
  ).toEqual([]);
});

test("a matrix's job has its axes in its plan", () => {
  const out = readTree(join(ROOT, "out/jobs/h200-aggregated-tp2"));
  expect(JSON.parse(out["plan.json"]!).matrix).toMatchObject({
    name: "h200-aggregated",
  });
});

test("only points of like lengths compete, and the table shows the lengths", () => {
  const resultOf = (isl: number, speed: number) =>
    result({
      total_input_tokens: isl * 100,
      total_output_tokens: 2000,
      total_token_throughput: speed,
    });
  const files = {
    "a_c8_gpus_1.json": resultOf(55, 1000),
    "b_c8_gpus_1.json": resultOf(90, 2000),
    "c_c8_gpus_1.json": resultOf(93, 1500),
  };
  expect(rowsOf(files).rows.map((row) => row.pareto)).toEqual([
    true,
    true,
    false,
  ]);
  expect(rigsmith(tempProject(files), ["report", "."]).stdout).toMatch(
    /^a .* 55\/20 /m,
  );
});

test("a run's GPU time counts whole nodes under Slurm, and the runs that it resumes", () => {
  const run = (folder: string, name: string, status: object) => {
    const files = recordedRun(
      folder,
      [record(name, { startedAt: 100, endedAt: 1000 })],
      { phaseSeconds: { boot: 600, benchmark: 1200 }, ...status },
    );
    const plan = JSON.parse(files[`${folder}/plan.json`] as string);
    return {
      ...files,
      [`${folder}/plan.json`]: json({ ...plan, gpusPerNode: 8 }),
    };
  };
  const files = {
    ...run("a", "p", { jobId: "1" }),
    ...run("b", "q", { resumes: "a" }),
  };
  expect(rowsOf(files).rows[0]).toMatchObject({
    run_gpu_hours: 5,
    run_measured_share: 0.5,
  });
  expect(
    rigsmith(join(ROOT, "test/fixtures/release-2"), ["report", "run"]).stdout,
  ).toMatch(/^local +0\.0719 +46%$/m);
});
