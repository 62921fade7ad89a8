import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT, rigsmith, tempProject } from "../support/project.js";
import { json, record, recordedRun, result, rowsOf } from "./support.js";

const steady = {
  figures: {
    output_throughput: 1300,
    total_token_throughput: 6500,
    median_ttft: 0.1,
    median_tpot: 0.025,
  },
  uncertainty: { total_token_throughput: 0.01, median_tpot: 0.02 },
};

test("a row keeps the client's figures and gains the steady ones, which the table shows", () => {
  const files = {
    ...recordedRun("a", [record("p", { steady })]),
    "a/p.json": result(),
  };
  for (const named of [".", "a/p.json"]) {
    expect(rowsOf(files, [named])).toMatchObject({
      stderr: "",
      rows: [
        {
          workload: "short",
          isl: 512,
          tput_per_gpu: 3000,
          median_ttft: 0.25,
          steady_tput_per_gpu: 3250,
          steady_tput_per_gpu_uncertainty: 1,
          steady_median_intvty: 40,
          steady_median_intvty_uncertainty: 2,
          steady_median_ttft: 0.1,
          steady_p99_ttft: null,
          mean_isl: 480,
          goodput: null,
          request_rate: null,
        },
      ],
    });
  }
  expect(rigsmith(tempProject(files), ["report", "."]).stdout).toMatch(
    / 3250.* 0\.100 [^]*figures are of the steady part/,
  );
});

test("a table says which figures each point shows", () => {
  const dir = tempProject({
    ...recordedRun("a", [
      record("p", { steady }),
      record("q", { concurrency: 16 }),
    ]),
    "a/q.json": result(),
    "b/b_c8_gpus_1.json": result(),
  });
  expect(rigsmith(dir, ["report", "."]).stdout).toMatch(
    / 0\.250 .*summary[^]* 0\.100 .*steady.*\n.* 0\.500 .*whole/,
  );
});

test("the status is the record's, and only `ok` is on the Pareto frontier", () => {
  const statuses = [
    "ok",
    "partial",
    "overloaded",
    "distorted",
    "unmeasured",
    "failed",
  ];
  const records = statuses.map((status, at) =>
    record(status, {
      status,
      reason: at ? `why ${status}` : null,
      concurrency: null,
      requestRate: at + 1,
      ...(status === "unmeasured" && { figures: {} }),
    }),
  );
  const files = {
    ...recordedRun("a", records),
    "a/ok.json": result({ completed: 99 }),
    "a/overloaded.json": result({ total_token_throughput: 9e4 }),
  };
  expect(rowsOf(files).rows).toMatchObject(
    records.map(({ status, reason, requestRate }) => ({
      status,
      reason,
      concurrency: null,
      request_rate: requestRate,
      pareto: status === "ok",
    })),
  );
});

test("a record fills the row of a client that writes another form", () => {
  const figures = { ...record("p").figures, goodput: 9, attainment: 0.9 };
  const files = {
    ...recordedRun("a", [
      record("p", {
        result: "p/export.json",
        figures,
        slo: { met: false, sure: true },
      }),
    ]),
    "a/p/export.json": json({ request_latency: { avg: 1 } }),
  };
  expect(rowsOf(files)).toMatchObject({
    stderr: "",
    rows: [
      {
        file: "a/p/export.json",
        tput_per_gpu: 3000,
        median_intvty: 50,
        goodput: 9,
        slo_met: false,
        pareto: true,
      },
    ],
  });
});

test("repeats are joined for each rate", () => {
  const records = [5, 10].flatMap((requestRate) =>
    [1, 2].map((repeat) =>
      record(`p${requestRate}-${repeat}`, { requestRate, repeat, steady }),
    ),
  );
  expect(rowsOf(recordedRun("a", records)).rows).toMatchObject([
    { request_rate: 5, repeats: 2, steady_tput_per_gpu: 3250 },
    { request_rate: 10, repeats: 2 },
  ]);
});

test.each([[[]], [[record("p", { status: "partial" })]]])(
  "a point that the job rejected has failed, also if a request was lost: %#",
  (records) => {
    const points = [
      { result: "p.json", state: "failed", reason: "requests skipped prefill" },
    ];
    const files = {
      ...recordedRun("a", records, { points }),
      "a/p.json": result({ completed: 99 }),
    };
    expect(rowsOf(files).rows).toMatchObject([
      { status: "failed", reason: "requests skipped prefill" },
    ]);
  },
);

test("a point whose record is lost keeps the status that the job gave it", () => {
  const files = {
    ...recordedRun("a", [record("p", { status: "overloaded" })]),
    "a/points/p.json": "{",
    "a/p.json": result(),
  };
  expect(rowsOf(files).rows).toMatchObject([{ status: "overloaded" }]);
});

test("power is taken over the load, and not up to the writing of the result", () => {
  const start = Date.parse("2026-01-01T00:00:00Z") / 1000;
  const lines = Array.from({ length: 30 }, (_, at) => at + 10).flatMap(
    (second) =>
      [0, 1].map(
        (gpu) =>
          `2026/01/01 00:00:${second}.500, ${gpu}, ${second < 20 ? 300 : 70}\n`,
      ),
  );
  const points = [{ result: "p.json", state: "passed", endedAt: start + 30 }];
  const files = {
    ...recordedRun(
      "a",
      [record("p", { startedAt: start + 10, endedAt: start + 20 })],
      { points },
    ),
    "a/p.json": result(),
    "a/logs/power-0.csv": lines.join(""),
  };
  expect(rowsOf(files).rows).toMatchObject([
    { watts_per_gpu: 300, tokens_per_joule: 10 },
  ]);
});

test("a run that the second release stored opens with the same figures", () => {
  const dir = join(ROOT, "test/fixtures/release-2");
  const then = JSON.parse(readFileSync(join(dir, "report.json"), "utf8"));
  expect(then).toHaveLength(5);
  expect(
    JSON.parse(rigsmith(dir, ["report", "run", "--json"]).stdout),
  ).toMatchObject(then);
});
