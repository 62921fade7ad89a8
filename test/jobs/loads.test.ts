import { describe, expect, test } from "vitest";
import { compareJob } from "../../src/diff/job.js";
import { flagsOf, jobFiles, planOf } from "../support/jobs.js";
import { messagesOf } from "../support/project.js";

const LENGTHS = { isl: 4000, osl: 500 };
const slo = { ttft: "2s", tpot: "30ms", attainment: "99%" };
const job = (keys: object) => ({
  aggregated: {},
  benchmark: { ...LENGTHS, ...keys },
});
const planned = (keys: object) => planOf(job(keys)).benchmark;
const starts = ({ points }: any) =>
  points.map((point: any) => point.result.replace(/_gpus.*/, ""));

describe("a target", () => {
  test.each([
    ["30ms", 0.03],
    ["1.5s", 1.5],
    [" 1.5 Seconds", 1.5],
    ["250 MS", 0.25],
    [".5s", 0.5],
    ["2m", 120],
    ["1s500ms", 1.5],
  ])("reads %j as %d s", (ttft, seconds) => {
    expect(planned({ concurrency: 8, slo: { ttft } }).slo).toEqual({
      ttft: seconds,
      attainment: 0.95,
    });
  });

  test("makes isl and osl the mean lengths, unless the recipe gives a ratio", () => {
    expect(flagsOf(planned({ concurrency: 8, slo }).argv)).toMatchObject({
      "random-input-len": "4000",
      "random-output-len": "500",
    });
    const ranged = planned({ concurrency: 8, slo, "random-range-ratio": 0.8 });
    expect(flagsOf(ranged.argv)["random-input-len"]).toBe("3600");
  });

  test("gives a point enough requests to prove it", () => {
    expect(planned({ concurrency: 1, slo }).points[0].prompts).toBe(762);
  });
});

describe("request rates", () => {
  test.each(["vllm", "sglang"])("are a point each for %s", (client) => {
    const plan = planned({ "request-rate": [2.5, 10], client });
    expect(starts(plan)).toEqual(["job_rate2.5", "job_rate10"]);
    expect(plan.argv).not.toContain("--request-rate");
    const [first, second] = plan.points.map((p: any) => flagsOf(p.argv));
    expect(first).toMatchObject({
      "request-rate": "2.5",
      "num-prompts": "150",
    });
    expect(first).not.toHaveProperty("max-concurrency");
    expect(first.seed).not.toBe(second.seed);
    expect(plan.points[0].requestRate).toBe(2.5);
    expect(plan.points[0].concurrency).toBeUndefined();
  });

  test.each([
    [{ "request-rate": 4 }, ["job_rate4"]],
    [{ "request-rate": 4, concurrency: [8, 16] }, ["job_c8", "job_c16"]],
    [
      { "request-rate": [4, 5], concurrency: 8 },
      ["job_rate4_c8", "job_rate5_c8"],
    ],
    [{ "request-rate": [4], repeats: 2 }, ["job_rate4_r1", "job_rate4_r2"]],
  ])("%j names its results %j", (keys, names) => {
    expect(starts(planned(keys))).toEqual(names);
  });
});

describe("a search", () => {
  test("is planned as one point with placeholders", () => {
    const { points, search } = planned({
      "request-rate": "Search",
      concurrency: 64,
      slo,
    });
    expect(points).toEqual([]);
    expect(search).toMatchObject({
      over: "request-rate",
      min: 0.1,
      within: 0.1,
    });
    expect(flagsOf(search.point.argv)).toMatchObject({
      "request-rate": "<point.load>",
      "max-concurrency": "64",
      "result-filename": search.point.result,
    });
  });

  test("starts within its bounds", () => {
    const concurrency = { search: { min: 2, max: 6, within: "25%" } };
    expect(planned({ concurrency, slo }).search).toMatchObject({
      over: "concurrency",
      start: 6,
      within: 0.25,
    });
  });

  test("shows in a diff by what changed", () => {
    const plans = [64, 128].map((max) =>
      planOf(job({ concurrency: { search: { min: 64, max } }, slo })),
    );
    const changes = compareJob("job", [plans[0], plans[1]]);
    expect(changes.filter(({ scope }) => scope === "benchmark")).toContainEqual(
      { scope: "benchmark", subject: "search.max", before: "64", after: "128" },
    );
  });
});

test.each([
  [{}, "`benchmark.concurrency` is missing"],
  [{ concurrency: "serach", slo }, "but is `serach`"],
  [{ concurrency: "search" }, "a search needs a target"],
  [
    { concurrency: { search: { min: 9, max: 8 } }, slo },
    "`min` 9 is above `max` 8",
  ],
  [{ concurrency: { search: { min: 0.5 } }, slo }, "at least 1"],
  [{ concurrency: { search: { within: 10 } }, slo }, "from 1% to 100%"],
  [{ concurrency: "search", "request-rate": "search", slo }, "has no rate"],
  [{ concurrency: "search", "request-rate": 4, slo }, "has no rate"],
  [{ concurrency: [4, 8], "request-rate": "search", slo }, "is one cap"],
  [{ concurrency: "search", repeats: 3, slo }, "not several times"],
  [{ "request-rate": [4, 4] }, "has 4 twice"],
  [{ "request-rate": [0] }, "above 0"],
  [
    { "request-rate": [4], client: "inferencex" },
    "cannot follow `request-rate`",
  ],
  [
    { "request-rate": "search", slo, args: { "request-rate": 3 } },
    "would undo",
  ],
  [{ concurrency: 8, slo: { attainment: "99%" } }, "has no limit"],
  [{ concurrency: 8, slo: { ttft: 200 } }, "seconds or milliseconds"],
  [{ concurrency: 8, slo: { ttft: "0ms" } }, "above 0"],
  [{ concurrency: 8, slo: { ttft: "-1s" } }, "such as `30ms`"],
  [{ concurrency: 8, slo: { tpot: "30m" } }, "means minutes"],
  [{ concurrency: 8, slo: { ...slo, attainment: 99 } }, "from 50% to 99.99%"],
  [
    { concurrency: 8, slo: { ...slo, attainment: "100%" } },
    "from 50% to 99.99%",
  ],
  [{ concurrency: 8, slo: { ...slo, e2e: "1s" } }, "less than the 2 s"],
  [{ concurrency: 8, slo, osl: 1 }, "an answer of one token"],
])("%j is refused, once", (keys, message) => {
  const errors = messagesOf(jobFiles(job(keys))).match(/error\[.*/g);
  expect(errors).toEqual([expect.stringContaining(message)]);
});
