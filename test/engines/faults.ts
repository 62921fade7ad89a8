// oxlint-disable vitest/no-standalone-expect -- Tests call these functions.
import { expect } from "vitest";
import { until } from "../support/processes.js";
import type { SlurmJob } from "../system/slurm-job.js";
import { SHORT_SWEEP } from "./engine-job.js";

/** Keeps a request in flight, without the minute that the real client takes to start. */
export const LOAD = {
  isl: SHORT_SWEEP.isl,
  osl: SHORT_SWEEP.osl,
  concurrency: [1],
  client: "command",
  command: `while :; do
    curl -s "$BASE_URL/v1/completions" -H 'Content-Type: application/json' \\
      -d '{"model": "tiny", "prompt": "a", "max_tokens": 20, "ignore_eos": true}' && : >loaded
  done`,
};

export async function causeOf(job: SlurmJob) {
  await job.expectEnd("FAILED");
  return job.status.cause;
}

export async function signalUnderLoad(
  job: SlurmJob,
  node: number,
  process: RegExp,
  signal: string,
) {
  await until(
    () => `the load:\n${job.output}`,
    () => job.find("loaded") ?? /^FAILED/m.test(job.output),
    500,
  );
  expect(job.status.cause).toBeNull();
  await job.slurm.nodes[node]!.kill(process, signal);
}
