import { spawnSync } from "node:child_process";
import { utimesSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { expect, test } from "vitest";
import { rigsmith, tempProject } from "../support/project.js";
import { bareRun, result, rowsOf, runFiles } from "./support.js";

const [C8, C16] = [8, 16].map((load) => `job_short_c${load}_r1_gpus_2.json`);
const resumed = (status: object = {}) => ({
  ...bareRun("b", {
    status: {
      resumes: "/far/a",
      points: [{ result: C16, state: "passed" }],
      ...status,
    },
  }),
  [`b/${C16}`]: result({ max_concurrency: 16 }),
});

test("a resumed run says that its earlier folder is gone", () => {
  expect(rowsOf(resumed())).toMatchObject({
    rows: [
      {
        concurrency: 8,
        status: "failed",
        reason: expect.stringContaining("earlier run a is gone"),
      },
      { status: "ok" },
    ],
    stderr: expect.stringContaining("warning[missing-run]"),
  });
  expect(rigsmith(tempProject(resumed()), ["status", "."]).stdout).toContain(
    "is gone, with its points: /far/a",
  );
});

test("a point that failed min-score stays failed until it is measured again", () => {
  const status = {
    state: "FAILED",
    eval: { state: "below-minimum", reason: "gsm8k scored 0.1" },
  };
  const files = {
    ...runFiles("a", { status }),
    ...resumed({ eval: { state: "passed" } }),
  };
  expect(rowsOf(files).rows).toMatchObject([
    { status: "failed", reason: "gsm8k scored 0.1" },
    { status: "ok" },
  ]);
});

test("a status.json that is cut short leaves no point ok, also after a resume", () => {
  const files = { ...runFiles("a"), "a/status.json": "{" };
  const failed = {
    status: "failed",
    reason: expect.stringContaining("status.json cannot be read"),
  };
  expect(rowsOf(files).rows).toMatchObject([failed, failed]);
  expect(rowsOf({ ...files, ...resumed() }).rows).toMatchObject([
    failed,
    { status: "ok" },
  ]);
});

test("a result that the run did not live to judge is not ok", () => {
  const status = {
    state: "CANCELLED",
    points: [{ result: C8, state: "passed" }],
  };
  expect(rowsOf(runFiles("a", { status })).rows).toMatchObject([
    { status: "ok" },
    { status: "failed" },
  ]);
});

test("a local run is lost once its process is gone, or it falls silent", () => {
  const { pid: gone } = spawnSync("true");
  const run = (job: string, host: string, pid: number) =>
    bareRun(job, { job, status: { state: "RUNNING", host, pid } });
  const dir = tempProject({
    ...run("a", hostname(), gone),
    ...run("b", hostname(), process.pid),
    ...run("c", "elsewhere", gone),
    ...run("d", "elsewhere", gone),
  });
  utimesSync(join(dir, "d/status.json"), 1e9, 1e9);
  const rows = JSON.parse(rigsmith(dir, ["status", ".", "--json"]).stdout);
  expect(rows.map((row: any) => row.state)).toEqual([
    "LOST",
    "RUNNING",
    "RUNNING",
    "LOST",
  ]);
  expect(rigsmith(dir, ["status", "a", "--watch"]).stdout).toContain(
    "resume: out/jobs/a/run.sh --resume a\n",
  );
});

test("the command to resume is quoted, and only the last run of a chain has it", () => {
  const status = { state: "FAILED", jobId: "1" };
  const files = {
    ...bareRun("my logs/a", { status }),
    ...bareRun("my logs/b", { status: { ...status, resumes: "a" } }),
  };
  const rows = JSON.parse(
    rigsmith(tempProject(files), ["status", ".", "--json"]).stdout,
  );
  expect(rows.map((row: any) => row.resumeCommand)).toEqual([
    null,
    "rigsmith submit --resume 'my logs/b'",
  ]);
});
