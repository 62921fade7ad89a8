import { join } from "node:path";
import { expect, test, type TestContext } from "vitest";
import { ROOT } from "../support/project.js";
import { REAL, SlurmJob } from "../system/slurm-job.js";
import {
  CPU_ENV,
  MODELS,
  SHORT_SWEEP,
  TINY_ARGS,
  VLLM_BIN,
} from "./engine-job.js";

/** Submits the rehearsal of the example `h200-1p1d`, with a model and flags that a CPU can run. */
async function rehearsal(context: TestContext, roles: object) {
  const job = await SlurmJob.create(context, {
    without: [...REAL, "vllm", "nvidia-smi"],
    cluster: { "gpus-per-node": 2, env: CPU_ENV },
    job: {
      extends: join(ROOT, "recipes/jobs/h200-1p1d.yaml"),
      "vllm-version": "0.26",
      model: {
        name: "tiny",
        path: MODELS.experts,
        config: join(MODELS.experts, "config.json"),
      },
      benchmark: { ...SHORT_SWEEP, concurrency: [4, 8] },
      timeouts: { ready: "6m", benchmark: "3m" },
      ...roles,
    },
  });
  expect(job.plan.nodes).toBe(2);
  await job.rigsmith("rehearse", "job", "--layers", "1");
  job.name = "job-rehearsal";
  Object.defineProperty(job, "folder", {
    value: join(job.dir, "rehearsals/job"),
  });
  expect(job.plan.nodes).toBe(1);
  job.slurm.login.env.PATH = `${VLLM_BIN}:${job.slurm.login.env.PATH}`;
  return job.submit();
}

const ARGS = { ...TINY_ARGS, "api-server-count": 1 };

test("the rehearsal of a two-node job hands KV over on one node, and gives no result", async (context) => {
  const job = await rehearsal(context, {
    prefill: { args: ARGS },
    decode: { args: ARGS },
  });
  await job.expectEnd("COMPLETED");
  expect(job.read("logs/vllm-decode-0.log")).toMatch(
    /'hf_overrides': \{'num_hidden_layers': 1\}.*'load_format': 'dummy'/,
  );
  expect(job.results()).toEqual([expect.stringMatching(/^job-rehearsal_c4_/)]);
});

test("a flag that only the engine can refuse fails the rehearsal, with its cause", async (context) => {
  const args = { ...ARGS, "chat-template": "/templates/absent.jinja" };
  const job = await rehearsal(context, {
    prefill: null,
    decode: null,
    aggregated: { nodes: 2, args },
  });
  await job.expectEnd("FAILED");
  expect(JSON.stringify(job.status.cause)).toContain("absent.jinja");
});
