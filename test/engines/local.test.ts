import { expect, onTestFinished, test } from "vitest";
import { JobSite } from "../support/job-site.js";
import { CPU_ENV, DENSE, MODELS, SHORT_SWEEP, offline } from "./engine-job.js";

test("run.sh benchmarks real vLLM on a machine that has only loopback", async () => {
  const job = new JobSite();
  onTestFinished(() => job.remove());
  await job.generate({
    cluster: { "gpus-per-node": 1 },
    job: {
      model: { name: "tiny", path: MODELS.dense },
      router: { kind: "none" },
      prefill: undefined,
      decode: undefined,
      aggregated: DENSE,
      env: CPU_ENV,
      benchmark: SHORT_SWEEP,
      timeouts: { ready: "6m", benchmark: "3m" },
    },
  });
  const { status, output } = await offline([`${job.folder}/run.sh`], job.dir)
    .done;
  expect([status, job.status.state], output).toEqual([0, "COMPLETED"]);
  const rows = JSON.parse(await job.rigsmith("report", "--json", job.logs));
  expect(rows).toMatchObject([{ concurrency: 2, status: "ok" }]);
});
