// What a job sends is what its recipe says.
import { expect, test } from "vitest";
import { flagsOf, jobFiles, planOf } from "../support/jobs.js";
import { messagesOf } from "../support/project.js";

const RANDOM = { isl: 1000, osl: 100, concurrency: [4, 8] };
const TALKS = {
  concurrency: [4, 8],
  dataset: { path: "/d/talks.json", format: "sharegpt" },
};
const TRACE = { concurrency: [4, 8], dataset: { path: "/t", format: "trace" } };
const CHAT = { "chat-template": true };

test.each([
  [1024, 0.8, 7000, 820],
  [1024, 0.8, 100, 820],
  [1024, 1, 7000, 1024],
  [100, 0.5, 8191, 50],
  [1, 0, 4000, 1],
])(
  "answers of osl %i and ratio %d ignore a prefix of %i",
  (osl, ratio, shared, shortest) => {
    const benchmark = {
      ...RANDOM,
      isl: 8192,
      osl,
      "random-range-ratio": ratio,
      "shared-prefix": shared,
    };
    const flags: any = flagsOf(
      planOf({ aggregated: {}, benchmark }).benchmark.argv,
    );
    const spreads = JSON.parse(flags["random-range-ratio"]);
    const [mean, spread] = [
      flags["random-output-len"],
      spreads.output ?? spreads,
    ];
    expect(Math.floor(mean * (1 - spread))).toBe(shortest);
    expect(Math.ceil(mean * (1 + spread))).toBe(osl);
  },
);

test("a trace is replayed whole unless the recipe counts its prompts", () => {
  const planned = (rest: object) =>
    planOf({ aggregated: {}, benchmark: { ...TRACE, ...rest } }).benchmark;
  expect(planned({}).wholeTrace).toBe(true);
  expect(planned({}).points[0].argv).not.toContain("--num-prompts");
  const counted = planned({ "min-prompts": 50 });
  expect(counted.wholeTrace).toBeUndefined();
  expect(flagsOf(counted.points[0].argv)["num-prompts"]).toBe("50");
  expect(counted.points.map((p: any) => p.env.PYTHONHASHSEED)).toEqual([
    "4",
    "8",
  ]);
});

const SPECULATES = {
  vllm: { "speculative-config": { method: "mtp", num_speculative_tokens: 1 } },
  sglang: { "speculative-algorithm": "EAGLE" },
};

test.each([
  ["vllm", RANDOM, true],
  ["vllm", TRACE, true],
  ["sglang", RANDOM, true],
  ["sglang", { ...RANDOM, client: "inferencex" }, true],
  ["sglang", { ...RANDOM, ...CHAT }, false],
  ["sglang", { ...RANDOM, args: { backend: "vllm-chat" } }, false],
  ["vllm", { ...RANDOM, "extra-args": ["--backend openai-chat"] }, false],
  ["vllm", { ...RANDOM, client: "command", command: "true" }, false],
  ["vllm", TALKS, false],
] as const)(
  "speculation of %s on %j is raw: %s",
  (engine, benchmark, isRaw) => {
    const aggregated = { args: SPECULATES[engine] };
    const said = messagesOf(jobFiles({ engine, aggregated, benchmark }));
    expect(said.includes("raw random prompts"), said).toBe(isRaw);
  },
);

const behind = (kind: string, benchmark: object, args = {}) => ({
  engine: "sglang",
  router: { kind },
  aggregated: { args },
  benchmark,
});

test.each([
  ["dynamo", TALKS, {}, true],
  ["dynamo", { ...TALKS, concurrency: 4, repeats: 2 }, {}, true],
  ["dynamo", { ...RANDOM, repeats: 2, args: { seed: 1 } }, {}, true],
  ["sglang-router", { ...TALKS, ...CHAT, client: "vllm" }, {}, true],
  [
    "sglang-router",
    { ...TALKS, ...CHAT, args: { "flush-cache": false } },
    {},
    true,
  ],
  ["dynamo", TALKS, { "disable-radix-cache": true }, false],
  ["dynamo", { ...TALKS, concurrency: 4 }, {}, false],
  ["dynamo", { ...TRACE, client: "vllm" }, {}, false],
  ["dynamo", RANDOM, {}, false],
  ["sglang-router", TALKS, {}, false],
  ["sglang-router", { ...TALKS, ...CHAT }, {}, false],
])("behind %s, %j with %j shares a cache: %s", (kind, load, args, shares) => {
  const said = messagesOf(jobFiles(behind(kind, load, args)));
  expect(said).toMatch(shares ? /drops the `cache_salt`/ : /^$/);
});

test("caches are flushed only where the salt is dropped", () => {
  const flushes = (load: object) =>
    planOf(behind("sglang-router", load)).benchmark.argv.includes(
      "--flush-cache",
    );
  expect(
    [{ ...TALKS, ...CHAT }, TALKS, { ...RANDOM, ...CHAT }].map(flushes),
  ).toEqual([true, false, false]);
});

test.each([
  [{}, "7200"],
  [{ timeouts: { benchmark: "1m" } }, "300"],
  [{ timeouts: { benchmark: "20m", eval: "1h" } }, "3600"],
])("with %j, SGLang waits %s s for a hand-over", (rest, seconds) => {
  const job = { engine: "sglang", prefill: {}, decode: {}, ...rest };
  const engines = planOf(job).services.filter(({ name }: any) =>
    /prefill|decode/.test(name),
  );
  expect(engines).toHaveLength(2);
  for (const { env } of engines) {
    for (const name of ["BOOTSTRAP", "WAITING"])
      expect(env[`SGLANG_DISAGGREGATION_${name}_TIMEOUT`]).toContain(seconds);
  }
});

test("a body that gets a salt cannot be expanded", () => {
  const args = { "extra-request-body": { expand: "${BODY}" } };
  const said = (load: object) =>
    messagesOf(jobFiles(behind("sglang-router", { ...load, args })));
  expect(said(TALKS)).toContain("adds a `cache_salt`");
  expect(said(RANDOM)).toBe("");
});

test.each([
  ["49s", /raise `duration` to 50s/],
  ["50s", /^$/],
])("a rate of 0.1 for %s gives %s", (duration, said) => {
  const load = { ...RANDOM, "request-rate": [0.1, 1], duration };
  expect(messagesOf(jobFiles(behind("sglang-router", load)))).toMatch(said);
});
