import { chmodSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { rigsmith, tempProject, type Files } from "../support/project.js";
import { bareRun, json, runFiles } from "./support.js";

function queued(job: string, jobId?: string): Files {
  const { [`${job}/status.json`]: _, ...files } = bareRun(job, { job });
  return {
    ...files,
    [`${job}/.unclaimed/x`]: "",
    ...(jobId && { [`${job}/submission.json`]: json({ jobId }) }),
  };
}

const running = (job: string, jobId: string | null) =>
  bareRun(job, { job, status: { state: "RUNNING", phase: "boot", jobId } });

/** `squeue` is the text of a script, or undefined for a machine without one. */
function statusOf(files: Files, squeue: string | undefined, ...args: string[]) {
  const dir = tempProject({
    ...files,
    ...(squeue && { "bin/squeue": `#!/bin/sh\n${squeue}` }),
  });
  if (squeue) chmodSync(join(dir, "bin/squeue"), 0o755);
  return rigsmith(dir, ["status", ".", ...args], {
    PATH: join(dir, "bin"),
    SQUEUE_STATES: "PD",
  });
}

const statesOf = (files: Files, squeue?: string) =>
  JSON.parse(statusOf(files, squeue, "--json").stdout).map(
    (row: any) => row.state,
  );

test("shows each run's state, points and time, and a failure's cause and log", () => {
  const cause = {
    program: "vllm",
    reason: "out of memory",
    log: "/far/logs/vllm.log",
  };
  const files = {
    ...runFiles("a", {
      job: "a",
      status: {
        jobId: "1",
        phase: "shutdown",
        phaseSeconds: { boot: 3600, benchmark: 65.2 },
      },
    }),
    ...bareRun("b", {
      job: "b",
      status: {
        state: "FAILED",
        jobId: "2",
        cause,
        points: [{ state: "failed" }],
      },
    }),
    ...running("c", "3"),
    ...queued("d", "4"),
    "out/jobs/e/plan.json": runFiles("e")["e/plan.json"]!,
  };
  expect(
    statusOf(files, "echo '3|RUNNING|None|/'; echo '4|PENDING|Priority|/'"),
  ).toMatchInlineSnapshot(`
    {
      "status": 0,
      "stderr": "",
      "stdout": "Runs:
    job  id  state      phase               points                   time  run
    a    1   COMPLETED  -                   2/2 passed            1:01:05  a
    b    2   FAILED     -                   0/2 passed, 1 failed        -  b
      cause: vllm: out of memory
      log: b/logs/vllm.log
      resume: rigsmith submit --resume b
    c    3   RUNNING    boot                0/2 passed                  -  c
    d    4   QUEUED     waits for Priority  0/2 passed                  -  d
    4 runs: 1 completed, 1 failed, 1 running, 1 queued.
    ",
    }
  `);
});

test("shows what distorts a point that passed, and the versions that ran", () => {
  const point = { concurrency: 8, workload: "short", state: "passed" };
  const files = {
    ...bareRun("a", {
      status: { points: [{ ...point, flags: ["3 preemptions"] }] },
    }),
    "a/record.json": json({
      format: 1,
      versions: {
        "vllm-prefill-0": "0.26.0",
        "vllm-decode-1": "0.26.0",
        epp: null,
        envoy: `${"9e".repeat(20)}/1.40.0/Clean/RELEASE/BoringSSL`,
      },
    }),
  };
  const [row] = JSON.parse(statusOf(files, undefined, "--json").stdout);
  expect([row.warnings, row.versions]).toEqual([
    ["at concurrency 8 of short, 3 preemptions"],
    { vllm: "0.26.0", envoy: "1.40.0 (9e9e9e9)" },
  ]);
});

test("takes Slurm's word over a file that says that a run goes on", () => {
  const files = {
    ...running("a", "1"),
    ...running("b", "2"),
    ...running("c", "3"),
    ...running("d", null),
    ...queued("e", "5"),
    ...queued("f"),
  };
  const squeue = `[ -z "$SQUEUE_STATES" ] || exit 0
    echo '2|NODE_FAIL|NodeDown|/'; echo '3|PENDING|None|/'; echo '5|CANCELLED|None|/'; echo "6|PENDING|None|$(pwd -P)/f"`;
  expect(statesOf(files, squeue)).toEqual([
    "LOST",
    "LOST",
    "LOST",
    "RUNNING",
    "CANCELLED",
    "QUEUED",
  ]);
});

test("keeps to the files where squeue is missing or fails", () => {
  const files = { ...running("a", "1"), ...queued("b", "2") };
  const broken = "echo 'Unable to contact slurm controller' >&2; exit 1";
  expect(statesOf(files)).toEqual(["RUNNING", "QUEUED"]);
  expect(statesOf(files, broken)).toEqual(["RUNNING", "QUEUED"]);
  expect(statusOf(files, broken).stderr).toContain("Unable to contact");
});

test("does not call a run lost that ended while Slurm was asked", () => {
  expect(
    statesOf(running("a", "1"), `echo '{"state": "COMPLETED"}' >a/status.json`),
  ).toEqual(["COMPLETED"]);
});

test("counts a running job's time from its start", () => {
  const startedAt = new Date(Date.now() - 7200_000).toISOString();
  const files = bareRun("a", { status: { state: "RUNNING", startedAt } });
  expect(
    JSON.parse(statusOf(files, undefined, "--json").stdout)[0].seconds,
  ).toBeGreaterThanOrEqual(7200);
});

test("--watch prints each change, and ends with the last run", () => {
  const squeue = `[ -e asked ] && echo '{"state": "COMPLETED"}' >a/status.json || echo '1|RUNNING|None|/'; : >asked`;
  const { status, stdout } = statusOf(running("a", "1"), squeue, "--watch");
  expect([status, stdout.match(/1 run: \w+ \w+/g)]).toEqual([
    0,
    ["1 run: 1 running", "1 run: 1 completed"],
  ]);
});

test("refuses a folder with no run", () => {
  expect(statusOf({}, undefined)).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("found no runs"),
  });
});
