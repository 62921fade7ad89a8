import { expect, onTestFinished, test } from "vitest";
import { JobSite } from "../support/job-site.js";
import { CPU_ENV, DENSE, MODELS, SHORT_SWEEP, offline } from "./engine-job.js";

const FROM_FILE = { ...SHORT_SWEEP, isl: undefined };
const TALKS = Array.from({ length: 20 }, (_, i) => ({
  conversations: [
    { from: "human", value: `tell me about the number ${i} in a few words` },
    { from: "gpt", value: "it is a number that is fine and good" },
  ],
}));
const TRACE = Array.from({ length: 20 }, (_, i) => ({
  timestamp: i * 100,
  input_length: 600,
  output_length: 5,
  hash_ids: [0, i + 1],
}));

test("run.sh benchmarks real vLLM with prefixes, a data set and a trace, on a machine that has only loopback", async () => {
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
        trace: {
          ...FROM_FILE,
          osl: undefined,
          dataset: { path: `${job.dir}/trace.jsonl`, format: "mooncake" },
        },
      },
      timeouts: { ready: "6m", benchmark: "3m" },
    },
  });
  const { status, output } = await offline([`${job.folder}/run.sh`], job.dir)
    .done;
  expect([status, job.status.state], output).toEqual([0, "COMPLETED"]);
  const rows = JSON.parse(await job.rigsmith("report", "--json", job.logs));
  expect(rows).toMatchObject(
    ["prefixed", "talks", "trace"].map((workload) => ({
      workload,
      status: "ok",
      warnings: null,
    })),
  );
  expect(job.status.points.at(-1).completed).toBe(TRACE.length);
});
