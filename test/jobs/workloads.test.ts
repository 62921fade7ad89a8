import { describe, expect, test } from "vitest";
import { compareJob } from "../../src/diff/job.js";
import { flagsOf, jobFiles, planOf, plansOf } from "../support/jobs.js";
import { messagesOf } from "../support/project.js";

const SHORT = { isl: 1000, osl: 100, concurrency: [4, 8] };
const FILE = { concurrency: [4, 8], dataset: { path: "/d/p.jsonl" } };
const named = (benchmarks: object, rest = {}) => ({
  aggregated: {},
  benchmark: undefined,
  benchmarks,
  ...rest,
});
const flagsFor = (benchmark: object) =>
  flagsOf(planOf({ aggregated: {}, benchmark }).benchmark.argv);
const pointsOf = (benchmarks: object) =>
  planOf(named(benchmarks)).benchmarks.flatMap((own: any) => own.points);

describe("several workloads", () => {
  test("give each point and repeat a result and a seed of its own", () => {
    const points = pointsOf({ a: { ...SHORT, repeats: 2 }, a_r2: SHORT });
    expect(points.map((p: any) => p.result.replace(/_gpus.*/, ""))).toEqual(
      ["a_c4_r1", "a_c8_r1", "a_c4_r2", "a_c8_r2", "a_r2_c4", "a_r2_c8"].map(
        (end) => `job_${end}`,
      ),
    );
    expect(new Set(points.map((p: any) => flagsOf(p.argv).seed)).size).toBe(6);
  });

  test("keep their seeds when another joins them", () => {
    expect(pointsOf({ a: SHORT, b: SHORT }).slice(2)).toEqual(
      pointsOf({ b: SHORT }),
    );
  });

  test("run in the recipe's order, even where names are numbers", () => {
    const sweep = JSON.stringify(SHORT);
    const [plan] = plansOf({
      ...jobFiles({}),
      "recipes/jobs/job.yaml": `cluster: c\nmodel: {name: m}\naggregated: {}\nbenchmarks: {z: ${sweep}, 8192: ${sweep}, 1024: ${sweep}}`,
    });
    expect(plan.benchmarks.map((own: any) => own.name)).toEqual([
      "z",
      "8192",
      "1024",
    ]);
  });

  test("salt the cache where prompts repeat, and keep the recipe's own body", () => {
    const bodies = pointsOf({
      a: { ...FILE, args: { "extra-body": { top_k: 1 } } },
      b: { ...SHORT, concurrency: 4, args: { seed: 1 } },
    }).map((p: any) => JSON.parse(flagsOf(p.argv)["extra-body"] as string));
    expect(new Set(bodies.map((body: any) => body.cache_salt)).size).toBe(3);
    expect(bodies[0].top_k).toBe(1);
  });

  test("differ between two jobs in nothing that only repeats a job's name or size", () => {
    const [a, b] = plansOf({
      ...jobFiles(named({ short: SHORT }, { aggregated: { nodes: 1 } })),
      "recipes/jobs/other.yaml": "extends: job.yaml\naggregated: {nodes: 2}",
    });
    const lines = compareJob("other", [a, b]).map(
      ({ scope, subject }) => `${scope}: ${subject}`,
    );
    expect(lines).toContain("size: nodes");
    expect(lines.join("\n")).not.toMatch(/benchmarks|name/);
  });

  test("are compared by name", () => {
    const before = planOf(named({ a: SHORT, b: SHORT }));
    const after = planOf(
      named({ a: { ...SHORT, "request-rate": 2 }, c: SHORT }),
    );
    const changes = compareJob("job", [before, after]);
    expect(changes).toContainEqual({
      scope: "benchmarks.a",
      subject: "--request-rate",
      before: "inf",
      after: "2",
    });
    expect(
      changes
        .filter(({ scope }) => scope === "job")
        .map(({ subject }) => subject),
    ).toEqual(["benchmarks.b", "benchmarks.c"]);
  });
});

test.each([
  [
    { ...SHORT, "chat-template": true },
    { backend: "openai-chat", endpoint: "/v1/chat/completions" },
  ],
  [
    { ...SHORT, "chat-template": true, client: "inferencex" },
    { "use-chat-template": true },
  ],
  [{ ...SHORT, "request-rate": 2.5 }, { "request-rate": "2.5" }],
  [
    { ...SHORT, "shared-prefix": 600 },
    { "random-prefix-len": "600", "random-input-len": "300" },
  ],
  [
    { ...SHORT, "shared-prefix": 600, prefixes: 3 },
    { "prefix-repetition-suffix-len": "400" },
  ],
  [
    { ...SHORT, "shared-prefix": 600, prefixes: 3, client: "sglang" },
    {
      "gsp-num-groups": "3",
      "gsp-system-prompt-len": "600",
      "gsp-question-len": "400",
    },
  ],
  [
    { ...FILE, osl: 9 },
    {
      "dataset-name": "custom",
      "dataset-path": "/d/p.jsonl",
      "custom-output-len": "9",
    },
  ],
  [
    { ...FILE, dataset: { path: "/t", format: "mooncake" } },
    { "timed-trace-sec-multiplier": "0.001" },
  ],
])("%j reaches the client", (benchmark, flags) => {
  expect(flagsFor(benchmark)).toMatchObject(flags);
});

test.each([
  [{ a: SHORT }, { benchmark: SHORT }, "either `benchmark` or `benchmarks`"],
  [{}, {}, "nothing to do"],
  [{ "a/b": SHORT }, {}, "up to 40 letters"],
  [{ a: { concurrency: 4, isl: 8 } }, {}, "`benchmarks.a.osl` is missing"],
  [
    { a: { ...SHORT, args: { "num-prompts": 1 } } },
    {},
    "set `benchmarks.a.prompts-per-concurrency`",
  ],
  [{ a: { ...SHORT, args: { burstines: 1 } } }, {}, "burstiness"],
  [
    { a_b: SHORT, b: { ...SHORT, "result-name": "job_a" } },
    {},
    "overwrite those of `a_b`",
  ],
  [{ a: { ...FILE, isl: 8 } }, {}, "`isl` would do nothing"],
  [{ a: { ...FILE, dataset: { path: "/d/p.json" } } }, {}, "ends in `.jsonl`"],
  [{ a: { ...FILE, client: "inferencex" } }, {}, "cannot follow `dataset`"],
  [{ a: { ...SHORT, client: "inferencex", repeats: 2 } }, {}, "takes no seed"],
  [{ a: { ...SHORT, "shared-prefix": 1000 } }, {}, "leaves nothing of `isl`"],
  [
    { a: { ...FILE, osl: 4000, dataset: { path: "/d", format: "sharegpt" } } },
    {},
    "no conversation with an answer of 4000 tokens",
  ],
  [
    {
      a: {
        ...SHORT,
        client: "sglang",
        "request-rate": 2,
        args: { "request-rate": 3 },
      },
    },
    {},
    "would undo `request-rate`",
  ],
  [{ a: { ...SHORT, prefixes: 2 } }, {}, "add `shared-prefix`"],
  [{ a: { ...SHORT, profile: 5 } }, {}, "choose 4 or 8"],
  [
    { a: { ...SHORT, "chat-template": true, args: { backend: "openai" } } },
    {},
    "would undo `chat-template`",
  ],
  [
    { a: SHORT, b: { ...SHORT, isl: 2000 } },
    { aggregated: { args: { "max-model-len": 1100 } } },
    "isl 2,000 + osl 100",
  ],
  [
    { a: { ...SHORT, "chat-template": true, "random-range-ratio": 1 } },
    { aggregated: { args: { "max-model-len": 1100 } } },
    "of the chat template",
  ],
])("%j with %j is reported", (benchmarks, rest, message) => {
  expect(messagesOf(jobFiles(named(benchmarks, rest)))).toContain(message);
});
