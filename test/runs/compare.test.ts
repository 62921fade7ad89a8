import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT, rigsmith, tempProject } from "../support/project.js";
import { bareRun, json, runFiles } from "./support.js";

function compared(old: object, fresh: object, ...args: string[]) {
  const dir = tempProject({
    ...runFiles("old", old),
    ...runFiles("new", fresh),
  });
  return rigsmith(dir, ["compare", "old", "new", ...args]);
}

test("shows a planted loss, what one side lacks and what differed", () => {
  const record = (version: string) =>
    json({
      format: 1,
      versions: { "vllm-decode-0": version, "vllm-decode-1": version },
    });
  const dir = tempProject({
    ...runFiles("old", { speeds: [1, 1.01, 0.99], plan: { env: { A: "1" } } }),
    ...runFiles("new", {
      speeds: [0.9, 0.91, 0.89],
      loads: [8, 32],
      plan: { env: { A: "2" } },
    }),
    "old/record.json": record("0.26.0"),
    "new/record.json": record("0.27.0"),
  });
  const run = (...args: string[]) =>
    rigsmith(dir, ["compare", "old", "new", ...args]);
  expect(run("--max-regression", "5%")).toMatchInlineSnapshot(`
    {
      "status": 1,
      "stderr": "",
      "stdout": "Old against new:
    job  workload  conc        old    tok/s     tok/s  TTFT  TTFT     noise  verdict
                         tok/s/GPU  per GPU  per user   p50   p99  of tok/s
    job  short        8     3000.0   -10.0%      0.0%  0.0%  0.0%      3.1%  worse, past the limit
    A change marked ~ is noise, and does not count.
    The figures are from the client's summary, ramps included.

    Points that one side lacks:
    job  workload  conc  only in
    job  short       16  old
    job  short       32  new

    What differed:
    job  setting                        old     new
    job  version: vllm                  0.26.0  0.27.0
    job  router and clients: env A      1       2
    job  benchmarks.short: concurrency  8, 16   8, 32

    Runs compared:
    job  old  new
    job  old  new

    Compared 1 point: 1 worse. 2 more are on one side only. 1 is past the limit of 5%.
    The greatest loss is 10.0% in tput_per_gpu, for job at concurrency 8 of short.
    ",
    }
  `);
  expect(run("--markdown").stdout).toContain("**-10.0%**");
  expect(JSON.parse(run("--json").stdout)).toMatchObject({
    points: [
      {
        workload: "short",
        concurrency: 8,
        verdict: "worse",
        figures: {
          tput_per_gpu: {
            old: 3000,
            new: 2700,
            percent: -10,
            withinSpread: false,
          },
        },
      },
    ],
    onlyInOld: [{ concurrency: 16 }],
    onlyInNew: [{ concurrency: 32 }],
  });
});

test.each([
  ["a loss of exactly the limit", [1], [0.95], "worse", 0],
  ["a loss past it", [1], [0.94], "worse", 1],
  ["a gain", [1], [1.2], "better", 0],
  ["a loss within the spread", [1, 1.2, 0.8], [0.9, 1.1, 0.7], "same", 0],
  ["one stray repeat", [1, 1, 1], [1, 1, 0.2], "same", 0],
  ["a point that now fails", [1], [0], "broke", 1],
  ["a point that failed before", [0], [1], "mended", 0],
])("judges %s", (_, old, fresh, verdict, status) => {
  const ran = compared(
    { speeds: old },
    { speeds: fresh },
    "--max-regression=5",
    "--json",
  );
  expect([JSON.parse(ran.stdout).points[0].verdict, ran.status]).toEqual([
    verdict,
    status,
  ]);
});

test("--judge chooses the figures that count", () => {
  const statusWith = (figures: string) =>
    compared({}, { speeds: [0.5] }, "--max-regression=5", "--judge", figures)
      .status;
  expect(
    ["median_ttft", "median_ttft,tput_per_gpu", "ttft"].map(statusWith),
  ).toEqual([0, 1, 2]);
});

test("matches one job with another, and a workload that was renamed", () => {
  const { stdout } = compared({ job: "a" }, { job: "b", workloads: ["brief"] });
  expect(stdout).toMatch(/^a → b +brief +8 /m);
});

test("does not pass where nothing was compared", () => {
  const { status, stderr } = compared({}, { loads: [1] }, "--max-regression=5");
  expect([status, stderr]).toEqual([
    1,
    expect.stringContaining("no-common-points"),
  ]);
});

test("takes the latest of the new runs, even one that failed at boot, and leaves it out of the old", () => {
  const dir = tempProject({
    ...runFiles("logs/job/20260101-000000-1"),
    ...bareRun("logs/job/20260102-000000-1", { status: { state: "FAILED" } }),
  });
  for (const dirs of [
    ["logs", "logs/job/20260102-000000-1"],
    ["logs/job/20260101-000000-1", "logs"],
  ]) {
    expect(rigsmith(dir, ["compare", ...dirs]).stdout).toContain("2 broke");
  }
});

test("reads the first release's runs", () => {
  const runs = join(ROOT, "test/fixtures/release-1/runs/job");
  const ran = rigsmith(runs, [
    "compare",
    "20261226-084616-1",
    "20261226-084622-1",
    "--json",
  ]);
  expect(ran.stderr).toBe("");
  expect(JSON.parse(ran.stdout).points).toMatchObject([
    { concurrency: 1, verdict: "same" },
    { concurrency: 4, verdict: "broke" },
  ]);
});
