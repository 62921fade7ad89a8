import { spawnSync } from "node:child_process";
import { chmodSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { datasetChecks } from "../../../src/workloads/plan/dataset.js";
import type { BenchmarkSettings } from "../../../src/workloads/schema.js";
import { ROOT, tempProject } from "../../support/project.js";
import { PYTHON } from "./loopback.js";

const CALL = `import sys, support, runner.datasets, runner.failure
try: getattr(runner.datasets, sys.argv[2].split(".")[1])(None, *sys.argv[3:])
except runner.failure.Failure as failure: sys.exit(failure.reason)`;

function refusal(dir: string, call: readonly unknown[]) {
  const env = { ...process.env, PYTHONPATH: join(ROOT, "test/runner") };
  return spawnSync(PYTHON, ["-Bc", CALL, ...call.map(String)], {
    cwd: dir,
    encoding: "utf8",
    env,
  }).stderr;
}

/** For a point of two requests, with a minute to run. */
function refusalOf(format: string, text: string, rest: object) {
  const dir = tempProject({ data: text });
  const settings = {
    client: "vllm",
    dataset: { path: "data", format },
    concurrency: [1],
    "min-prompts": 2,
    "prompts-per-concurrency": 1,
    ...rest,
  } as BenchmarkSettings;
  return datasetChecks(settings, 60)
    .map((call) => refusal(dir, call))
    .join("");
}

const PROMPT = '{"prompt": "a"}\n';
const at = (timestamp: number) =>
  `${JSON.stringify({ timestamp, input_length: 9, output_length: 9, hash_ids: [1] })}\n`;

test.each([
  ["jsonl", '{ "prompt": "a", "output_tokens": 1 }\r\n\r\n', {}],
  ["jsonl", PROMPT, { osl: 8 }],
  ["jsonl", PROMPT, { "extra-args": ["--custom-output-len 8"] }],
  ["sharegpt", '[\n  {"conversations": []}]', {}],
  ["trace", at(0) + at(59).trim(), {}],
  ["trace", (at(0) + at(59)).replaceAll("\n", "\r"), {}],
  ["mooncake", at(0) + at(59_000) + at(99_000), {}],
  [
    "trace",
    '{"t": 0}\n{"t": 1}\n',
    { "extra-args": ["--timed-trace-label-timestamp t"] },
  ],
  ["jsonl", "any text", { client: "command" }],
])("a %s file of %j passes with %j", (format, text, rest) => {
  expect(refusalOf(format, text, rest)).toBe("");
});

test.each([
  ["jsonl", PROMPT, 'line 1 of the data set data has no "output_tokens"'],
  ["jsonl", `\ufeff${PROMPT}`, "no byte order mark"],
  [
    "jsonl",
    '{"prompt": "a", "output_tokens": 1}\n{"prompt": \n',
    "line 2 of the data set data is not JSON",
  ],
  ["sharegpt", PROMPT, "does not start as JSON with ["],
  ["trace", at(0), "has 1 requests, but a point replays 2"],
  ["trace", `${at(0)}\n${at(1)}`, "has an empty line"],
  ["trace", at(3) + at(1), "line 2 of the trace data is due before"],
  ["trace", at(0) + at(59_000), "is due after 59000 s"],
])("a %s file of %j is refused", (format, text, message) => {
  expect(refusalOf(format, text, {})).toContain(message);
});

test("a whole trace must end in time", () => {
  const dir = tempProject({ data: `${at(0).repeat(299)}${at(61)}\n` });
  const check = (requests: unknown) =>
    refusal(dir, ["check", "datasets.trace_suffices", "data", requests, 1, 60]);
  expect(check(40)).toBe("");
  expect(check("all")).toContain("request 300 of the trace data is due after");
});

test.each([
  [0, /^$/],
  [1, /needs pandas/],
])(
  "vllm's own Python is asked for pandas, and ends with %i",
  (status, said) => {
    const dir = tempProject({ "python3.12": `#!/bin/sh\nexit ${status}\n` });
    writeFileSync(join(dir, "vllm"), `#!${dir}/python3.12\n`, { mode: 0o755 });
    chmodSync(join(dir, "python3.12"), 0o755);
    const script = `source "$0"; fail() { echo "$2"; }; exec_in_env() { exec "$@"; }; vllm_reads_jsonl`;
    const library = join(ROOT, "src/workloads/vllm-bench/vllm-bench.sh");
    const env = { PATH: `${dir}:${process.env.PATH}` };
    const { stdout } = spawnSync("bash", ["--norc", "-c", script, library], {
      env,
    });
    expect(String(stdout)).toMatch(said);
  },
);
