import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { paretoFrontier } from "../../src/runs/frontier.js";
import { csvText } from "../../src/formats/csv.js";
import { ROOT, readTree, rigsmith, tempProject } from "../support/project.js";
import { bareRun, json, plan, result, rowsOf, runFiles } from "./support.js";

const NAME = "job_c8_gpus_12_ctx_4_gen_8.json";
const SCORES = json({
  results: {
    gsm8k: {
      alias: "gsm8k",
      "exact_match,strict-match": 0.91,
      "exact_match_stderr,strict-match": 0.008,
      "exact_match,flexible-extract": 0.93,
      "exact_match_stderr,flexible-extract": "N/A",
    },
  },
});

test("runs of two stacks name their engines and routers, and SGLang's result is read in full", () => {
  const benchmark = {
    client: "sglang",
    points: [{ result: "b_c8.json", prompts: 200 }],
  };
  const files = {
    "a/plan.json": plan({ aggregated: 4 }),
    "a/a_c8.json": result(),
    "b/plan.json": plan(
      { aggregated: 4 },
      { engine: "sglang", router: { kind: "dynamo" }, benchmark },
    ),
    "b/b_c8.json": result({
      num_prompts: undefined,
      median_e2el_ms: undefined,
      median_e2e_latency_ms: 500,
    }),
  };
  expect(rowsOf(files).rows).toMatchObject([
    { engine: "vllm", router: "llm-d" },
    { engine: "sglang", router: "dynamo", status: "partial", median_e2el: 0.5 },
  ]);
  expect(rigsmith(tempProject(files), ["report", "."]).stdout).toMatch(
    /sglang +dynamo/,
  );
});

describe("figures", () => {
  test("follow InferenceX's formulas, with GPUs from the file name", () => {
    expect(rowsOf({ [NAME]: result() }).rows).toMatchObject([
      {
        job: "job",
        concurrency: 8,
        status: "ok",
        gpus: 12,
        tput_per_gpu: 500,
        output_tput_per_gpu: 150,
        input_tput_per_gpu: 1200,
        median_intvty: 50,
        median_ttft: 0.25,
        p99_ttft: 0.9,
        median_tpot: 0.02,
        median_itl: null,
      },
    ]);
  });

  test.each([
    { "a_c8_gpus_4_ctx_0_gen_4.json": result() },
    { "a_gpus_9_c8_gpus_4.json": result() },
    { "a.json": result(), "plan.json": plan({ aggregated: 4 }) },
    { [NAME]: result(), "plan.json": plan({ aggregated: 4 }) },
    { "results/a.json": result(), "plan.json": plan({ aggregated: 4 }) },
  ])("share all GPUs in an aggregated job: %#", (files) => {
    expect(rowsOf(files as any).rows).toMatchObject([
      {
        tput_per_gpu: 1500,
        output_tput_per_gpu: 300,
        input_tput_per_gpu: 1200,
      },
    ]);
  });

  test("do not come from an outer plan that the name contradicts", () => {
    const files = {
      [`old/${NAME}`]: result(),
      "plan.json": plan({ decode: 4 }),
    };
    expect(rowsOf(files).rows).toMatchObject([{ gpus: 12 }]);
  });

  test("are not guessed where the GPUs are unknown", () => {
    const { rows, stderr } = rowsOf({ "mine/a.json": result() });
    expect(rows).toMatchObject([
      { job: "mine", tput_per_gpu: null, median_intvty: 50, pareto: false },
    ]);
    expect(stderr).toContain("mine/a.json:1:1: warning[unknown-gpus]");
  });

  test("are null for zero TPOT and for Python's NaN and Infinity", () => {
    const text = result({ median_tpot_ms: 0, model_id: 'a "NaN' })
      .replace("900", "NaN")
      .replace("{", '{"request_rate": Infinity, "std_ttft_ms": -Infinity,');
    expect(rowsOf({ [NAME]: text }).rows).toMatchObject([
      {
        model: 'a "NaN',
        tput_per_gpu: 500,
        median_intvty: null,
        p99_ttft: null,
        pareto: false,
      },
    ]);
  });

  test("are read from what vLLM 0.26.0's own client wrote", () => {
    const { rows, stderr } = rowsOf({}, [join(ROOT, "test/fixtures/results")]);
    expect(stderr).toBe("");
    expect(rows.sort((a, b) => a.concurrency - b.concurrency)).toMatchObject([
      {
        concurrency: 4,
        status: "ok",
        tput_per_gpu: expect.closeTo(3598.511),
        output_tput_per_gpu: expect.closeTo(944.988),
        input_tput_per_gpu: expect.closeTo(11559.08),
        median_intvty: expect.closeTo(1529.33),
        "p99.9_ttft": expect.closeTo(0.017112, 6),
      },
      { concurrency: 8, status: "failed", median_ttft: null, pareto: false },
    ]);
  });
});

describe("verdicts", () => {
  const fast = { total_token_throughput: 9e4, median_tpot_ms: 1 };
  const points = [8, 16, 32].map((concurrency) => ({
    concurrency,
    prompts: 100,
    result: `r_c${concurrency}.json`,
  }));
  const planned = plan({ prefill: 4, decode: 8 }, { benchmark: { points } });

  test("keep partial and failed points off the front", () => {
    const { rows } = rowsOf({
      "a_c8_gpus_1.json": result(),
      "b_c8_gpus_1.json": result({ ...fast, completed: 99 }),
      "c_c8_gpus_1.json": result({ ...fast, completed: 0 }),
    });
    expect(rows.map((row) => [row.status, row.reason, row.pareto])).toEqual([
      ["ok", null, true],
      ["partial", "99 of 100 requests completed", false],
      ["failed", "no request completed", false],
    ]);
  });

  test("show the points that a failed run has no result for", () => {
    const { rows } = rowsOf({
      "plan.json": planned,
      "r_c8.json": result(),
      "status.json": json({
        state: "TIMEOUT",
        points: [
          { ...points[0], state: "passed" },
          { ...points[1], state: "failed", reason: "the client hung" },
        ],
      }),
    });
    expect(rows).toMatchObject([
      { concurrency: 8, status: "ok", run_state: "TIMEOUT" },
      { concurrency: 16, reason: "the client hung", tput_per_gpu: null },
      { concurrency: 32, status: "failed", file: null },
    ]);
  });

  test("fail the point whose requests skipped prefill", () => {
    const { rows } = rowsOf({
      "r_c8.json": result(),
      "r_c16.json": result({ max_concurrency: 16 }),
      "status.json": json({
        state: "FAILED",
        phase: "benchmark",
        cause: { reason: "requests were not disaggregated" },
        points: [
          { ...points[0], state: "passed" },
          { ...points[1], state: "failed" },
        ],
      }),
    });
    expect(rows.map((row) => row.status)).toEqual(["ok", "failed"]);
  });

  test("the front is every point that none of its workload beats", () => {
    const small = fc.integer({ min: 1, max: 5 });
    const point = fc.record({
      status: fc.constant("ok"),
      workload: fc.record({ isl: fc.constantFrom(1024, 8192) }),
      figures: fc.record({ tput_per_gpu: small, median_intvty: small }),
    });
    const beats = (a: any, b: any) => {
      const gains = Object.keys(a).map((key) => a[key] - b[key]);
      return Math.min(...gains) >= 0 && Math.max(...gains) > 0;
    };
    fc.assert(
      fc.property(fc.array(point, { maxLength: 14 }), (all) => {
        const front = paretoFrontier(all as any);
        for (const p of all) {
          const rivals = all.filter((q) => q.workload.isl === p.workload.isl);
          const isBeaten = rivals.some((q) => beats(q.figures, p.figures));
          expect(front.has(p as any)).toBe(!isBeaten);
        }
      }),
      { seed: 1 },
    );
  });
});

describe("workloads", () => {
  test("each has its own points and front, with the median and spread of its repeats", () => {
    const { rows } = rowsOf(
      runFiles("a", {
        workloads: ["z", "a"],
        speeds: [1, 1.5, 0.9],
        loads: [8],
      }),
    );
    const point = {
      repeats: 3,
      tput_per_gpu: 3000,
      tput_per_gpu_spread: 60,
      pareto: true,
    };
    expect(rows).toMatchObject([
      { ...point, workload: "z", isl: 1024 },
      { ...point, workload: "a", isl: 2048 },
    ]);
  });

  test("a failed repeat is named, and left out of the median", () => {
    expect(
      rowsOf(runFiles("a", { speeds: [1, 0, 2], loads: [8] })).rows,
    ).toMatchObject([
      {
        status: "partial",
        reason: "repeat 2: no request completed",
        repeats: 2,
        tput_per_gpu: 4500,
      },
    ]);
  });

  test("a resumed run is joined with the one before it, which need not be named", () => {
    const [first, second] = ["job/20260101-000000-1", "job/20260102-000000-1"];
    const [c8, c16] = [8, 16].map(
      (load) => `job_short_c${load}_r1_gpus_2.json`,
    );
    const points = [
      { result: c8, state: "passed" },
      { result: c16, state: "failed" },
    ];
    const status = {
      resumes: `/elsewhere/${first}`,
      points: [{ result: c16, state: "passed" }],
    };
    const files = {
      ...runFiles(first, { status: { state: "FAILED", points } }),
      ...bareRun(second, { status }),
      [`${second}/${c16}`]: result({
        max_concurrency: 16,
        total_token_throughput: 2,
      }),
    };
    for (const dir of [".", second]) {
      expect(rowsOf(files, [dir]).rows).toMatchObject([
        { status: "ok", tput_per_gpu: 3000, run_state: "COMPLETED" },
        { status: "ok", tput_per_gpu: 1 },
      ]);
    }
  });

  test("a score below the minimum fails the run's points", () => {
    const status = {
      state: "FAILED",
      eval: { state: "below-minimum", reason: "gsm8k scored 0.1" },
    };
    expect(rowsOf(runFiles("a", { status, loads: [8] })).rows).toMatchObject([
      { status: "failed", reason: "gsm8k scored 0.1", pareto: false },
    ]);
  });

  test("scores with no benchmark have a row", () => {
    const files = {
      "plan.json": plan({ decode: 1 }, { name: "a" }),
      "eval/m/results_1.json": SCORES,
    };
    expect(rowsOf(files).rows).toMatchObject([
      { job: "a", concurrency: null, scores: [{ score: 0.91 }, {}] },
    ]);
    expect(
      rigsmith(tempProject(files), ["report", ".", "--csv"]).stdout,
    ).toContain(",0.91,0.93\n");
  });

  test("tokens per joule count the measured seconds of every GPU, or are left out", () => {
    const endedAt = Date.parse("2026-01-01T00:00:30Z") / 1000;
    const points = [
      { result: "job_short_c8_r1_gpus_2.json", state: "passed", endedAt },
    ];
    const log = (watts: string) =>
      Array.from({ length: 40 }, (_, second) => {
        const time = `2026/01/01 00:00:${`${second}`.padStart(2, "0")}.500`;
        return `${time}, 0, ${second >= 20 && second < 30 ? watts : "70.00"}\n`;
      }).join("");
    const files = {
      ...runFiles("a", { loads: [8], status: { points } }),
      "a/logs/power-0.csv": log("200.00"),
    };
    expect(
      rowsOf({ ...files, "a/logs/power-1.csv": log("400.00") }).rows,
    ).toMatchObject([
      { tokens_per_joule: 10, output_tokens_per_joule: 2, watts_per_gpu: 300 },
    ]);
    expect(
      rowsOf({ ...files, "a/logs/power-1.csv": log("[N/A]") }).rows[0],
    ).not.toHaveProperty("tokens_per_joule");
  });
});

describe("finding results", () => {
  test("reads UTF-16 in either order, and bytes that are not UTF-8", () => {
    const wide = Buffer.from(`\ufeff${result()}`, "utf16le");
    const { rows, stderr } = rowsOf({
      [`a/${NAME}`]: wide,
      [`b/${NAME}`]: Buffer.from(wide).swap16(),
      [`c/${NAME}`]: Buffer.from(result({ label: "café" }), "latin1"),
    });
    expect([rows.map((row) => row.tput_per_gpu), stderr]).toEqual([
      [500, 500, 500],
      "",
    ]);
  });

  test("names and skips broken and foreign files, but not a run's own", () => {
    const { rows, stderr } = rowsOf({
      [NAME]: result(),
      "cut.json": result().slice(0, 90),
      "empty.json": "",
      "list.json": "[1]",
      "null.json": "null",
      "package.json": json({ name: "x" }),
      "plan.json": json({ format: 2, processes: [] }),
      "status.json": json({ state: "COMPLETED" }),
      "meta_env.json": json({ isl: "1024", osl: "128" }),
      "eval/m/results_1.json": SCORES,
    });
    expect(rows).toMatchObject([{ gpus: 12, isl: 1024, osl: 128 }]);
    expect(stderr.match(/^\w+(?=\.json:1:1: warning)/gm)).toEqual(
      "cut empty list null package plan".split(" "),
    );
  });

  test.each(["run/eval/org__model/results_1.json", "run/results_1.json"])(
    "gives %s to its own run",
    (path) => {
      const { rows } = rowsOf({
        [`run/${NAME}`]: result(),
        [`unscored/${NAME}`]: result(),
        [path]: SCORES,
      });
      expect(rows.map((row) => row.scores)).toMatchObject([
        [
          { task: "gsm8k", score: 0.91, stderr: 0.008 },
          { metric: "exact_match,flexible-extract", stderr: null },
        ],
        [],
      ]);
    },
  );

  test("keeps runs of one job apart, and counts each once", () => {
    const dir = tempProject({
      [`logs/job/20260101-000000-1/${NAME}`]: result(),
      [`logs/job/20260102-000000-1/${NAME}`]: result(),
    });
    symlinkSync("20260102-000000-1", join(dir, "logs/job/0-latest"));
    symlinkSync("..", join(dir, "logs/job/up"));
    const file = `logs/job/20260101-000000-1/${NAME}`;
    const { stdout } = rigsmith(dir, ["report", file, "logs/job", "logs", dir]);
    expect(stdout.match(/^job \(.*\)/gm)).toEqual([
      "job (20260101-000000-1)",
      "job (20260102-000000-1)",
    ]);
  });

  test("reads one named file with its plan, and appended results", () => {
    const files = {
      "a.json": `${result()}\n${result({ max_concurrency: 2 })}\n`,
      "b.json": result(),
      "plan.json": plan({ prefill: 2, decode: 1 }),
    };
    expect(rowsOf(files, ["a.json"]).rows).toMatchObject([
      { concurrency: 2, gpus: 3 },
      { concurrency: 8, gpus: 3 },
    ]);
  });

  test.each([
    [["nowhere"], 1, "there is no folder nowhere"],
    [["empty"], 1, "found no results in empty"],
    [[".", "--html", "empty"], 1, "cannot write the page"],
    [[".", "--html", NAME], 2, "such as report.html"],
    [[".", "--json", "--csv"], 2, "cannot be used with"],
  ])("refuses %j", (args, status, message) => {
    const dir = tempProject({ [NAME]: result(), "empty/notes.txt": "" });
    expect(rigsmith(dir, ["report", ...args])).toEqual({
      status,
      stdout: "",
      stderr: expect.stringContaining(message),
    });
  });
});

describe("output", () => {
  test("the terminal shows points, scores and how runs ended", () => {
    const dir = tempProject({
      [`a/${NAME}`]: result(),
      "b/plan.json": plan({ decode: 1 }, { name: "only\u001b[2Jeval" }),
      "b/eval/m/results_1.json": SCORES,
      "c/status.json": json({
        job: "broken",
        state: "FAILED",
        cause: { program: "vllm", reason: "ended with status 3" },
      }),
    });
    expect(rigsmith(dir, ["report", "."]).stdout).toMatchInlineSnapshot(`
      "Points:
      job  conc   GPUs    tok/s   output    input     tok/s   TTFT   TTFT    TPOT    E2E  status
                        per GPU  per GPU  per GPU  per user  p50 s  p99 s  p99 ms  p50 s
      job     8  4P+8D    500.0    150.0   1200.0     50.00  0.250  0.900       -  4.000  ok, Pareto
      The figures are from the client's summary, ramps included.

      lm-eval scores:
      job                task   metric                         score  stderr
      only\\u001b[2Jeval  gsm8k  exact_match,strict-match      0.9100  0.0080
      only\\u001b[2Jeval  gsm8k  exact_match,flexible-extract  0.9300       -

      What ran:
      job                engine  router  versions  gpu  driver
      only\\u001b[2Jeval  vllm    llm-d   -         -    -

      Runs that did not complete:
      job     points  cause
      broken  -       FAILED: vllm: ended with status 3
        log: c/run.out
      "
    `);
  });

  test("CSV has the rows of JSON, and a column for each score", () => {
    const dir = tempProject({ [`=${NAME}`]: result(), "results.json": SCORES });
    const { stdout } = rigsmith(dir, ["report", ".", "--csv"]);
    const [header, row] = stdout.split("\n");
    expect(header).toMatch(/^job,.*,"gsm8k\/exact_match,flexible-extract"$/);
    expect(row).toMatch(/^'=job,8,ok,,true,12,4,8,500,150,1200,50,.*,0.93$/);
  });

  test.each([
    ["=1+1", "'=1+1"],
    ["-a", "'-a"],
    [" @a", "' @a"],
    ["\t+a\n", String.raw`\t+a\n`],
    ['a,"b";=c', `"a,""b"";'=c"`],
    [-1.5, "-1.5"],
  ])("the CSV cell %j stays what it is", (cell, written) => {
    expect(csvText([[cell]])).toBe(`${written}\n`);
  });

  test("--html leaves standard output to JSON, and only it loads Chart.js", () => {
    const dir = tempProject({ [NAME]: result() });
    const ran = rigsmith(dir, ["report", ".", "--json", "--html", "a/b.html"]);
    expect(JSON.parse(ran.stdout)).toHaveLength(1);
    const banner = "Chart.js Contributors";
    expect(readFileSync(join(dir, "a/b.html"), "utf8")).toContain(banner);
    const built = Object.entries(readTree(join(ROOT, "dist")));
    expect(built.length).toBeGreaterThan(0);
    expect(
      built.filter(([, text]) => text.includes(banner)).map(([path]) => path),
    ).toEqual([]);
  });
});
