import { expect, onTestFinished, test } from "vitest";
import { JobSite } from "../support/job-site.js";
import {
  CPU_ENV,
  DENSE,
  ENGINES,
  MODELS,
  SGLANG_ROLE,
  SHORT_SWEEP,
  VLLM_BIN,
  offline,
} from "./engine-job.js";

const FROM_FILE = { ...SHORT_SWEEP, isl: undefined };
const TALKS = Array.from({ length: 20 }, (_, i) => ({
  conversations: [
    { from: "human", value: `tell me about the number ${i} in a few words` },
    { from: "gpt", value: "it is a number that is fine and good" },
  ],
}));
const TRACE = Array.from({ length: 20 }, (_, i) => ({
  // Far enough apart that a busy machine keeps up.
  timestamp: i * 1000,
  input_length: 600,
  output_length: 5,
  hash_ids: [0, i + 1],
}));

/** A point of a duration goes on past the client's own prompts, and the engines count exactly its tokens. */
function expectTimed(job: JobSite) {
  const record = JSON.parse(job.read("points/benchmark-timed-c2.json"));
  // SGLang's client writes its rate as Python spells it.
  const result = JSON.parse(
    job.read(record.result).replace("Infinity", "null"),
  );
  expect(record).toMatchObject({ status: "ok", requested: result.completed });
  expect(result.duration).toBeGreaterThanOrEqual(4);
  expect(result.completed).toBeGreaterThan(SHORT_SWEEP["min-prompts"]);
  expect(record.engines.outputTokens).toBe(result.total_output_tokens);
}

test("run.sh benchmarks real vLLM through a wrapper, with prefixes, a data set, a duration, a rate and a trace, on a machine that has only loopback", async () => {
  const job = new JobSite();
  onTestFinished(() => job.remove());
  job.write("talks.json", JSON.stringify(TALKS));
  job.write(
    "trace.jsonl",
    TRACE.map((line) => JSON.stringify(line)).join("\n"),
  );
  await job.generate({
    cluster: { "gpus-per-node": 1 },
    job: {
      model: { name: "tiny", path: MODELS.dense },
      router: { kind: "none" },
      prefill: undefined,
      decode: undefined,
      aggregated: DENSE,
      env: CPU_ENV,
      benchmark: undefined,
      benchmarks: {
        prefixed: { ...SHORT_SWEEP, "shared-prefix": 128, prefixes: 2 },
        talks: {
          ...FROM_FILE,
          dataset: { path: `${job.dir}/talks.json`, format: "sharegpt" },
        },
        timed: {
          ...SHORT_SWEEP,
          duration: "4s",
          "warmups-per-concurrency": undefined,
        },
        capped: {
          ...SHORT_SWEEP,
          concurrency: [1],
          "min-prompts": 80,
          "request-rate": 200,
        },
        trace: {
          ...FROM_FILE,
          osl: undefined,
          "min-prompts": undefined,
          "prompts-per-concurrency": undefined,
          dataset: { path: `${job.dir}/trace.jsonl`, format: "mooncake" },
        },
      },
      timeouts: { ready: "6m", benchmark: "3m" },
    },
  });
  job.write("bin/vllm", `#!/bin/sh\nexec ${VLLM_BIN}/vllm "$@"\n`, 0o755);
  const { status, output } = await offline(
    [`${job.folder}/run.sh`],
    job.dir,
    {},
    `${job.dir}/bin:${VLLM_BIN}`,
  ).done;
  expect([status, job.status.state], output).toEqual([0, "COMPLETED"]);
  const rows = JSON.parse(await job.rigsmith("report", "--json", job.logs));
  expect(rows, output).toMatchObject(
    ["prefixed", "talks", "timed", "capped", "trace"].map((workload) => ({
      workload,
      status: workload === "capped" ? "overloaded" : "ok",
      warnings: null,
    })),
  );
  expectTimed(job);
  expect(job.status.points.at(-1).completed).toBe(TRACE.length);
});

test("on real SGLang, requests that are aborted in mid-stream fail their point alone", async () => {
  const job = new JobSite();
  onTestFinished(() => job.remove());
  const sweep = { ...SHORT_SWEEP, args: undefined };
  const command = `until grep -q 'of aborted' run.out; do sleep 0.1; done
    until [[ -e points/benchmark-aborted-c2.json ]]; do
      sleep 0.3; curl -s 127.0.0.1:30000/abort_request -H 'Content-Type: application/json' -d '{"abort_all": true}'
    done; exec sleep infinity`;
  await job.generate({
    cluster: { "gpus-per-node": 1 },
    job: {
      ...ENGINES.sglang.job,
      model: { name: "tiny", path: MODELS.dense },
      router: { kind: "none" },
      prefill: undefined,
      decode: undefined,
      aggregated: SGLANG_ROLE,
      env: { ...CPU_ENV, ...ENGINES.sglang.job.env },
      services: { aborter: { command } },
      benchmark: undefined,
      benchmarks: {
        timed: {
          ...sweep,
          duration: "4s",
          "warmups-per-concurrency": undefined,
        },
        aborted: { ...sweep, osl: 700, "chat-template": true },
      },
      timeouts: { ready: "6m", benchmark: "3m" },
    },
  });
  const { output } = await offline(
    [`${job.folder}/run.sh`],
    job.dir,
    {},
    ENGINES.sglang.path,
  ).done;
  expect(job.status, output).toMatchObject({
    state: "FAILED",
    points: [
      { state: "passed" },
      {
        state: "failed",
        reason: expect.stringContaining(
          "output tokens, and the engines generated",
        ),
      },
    ],
  });
  expectTimed(job);
});
