import { join } from "node:path";
import type { TestContext } from "vitest";
import type { Scenario } from "../support/job-site.js";
import { start } from "../support/processes.js";
import { CACHE } from "../system/rig/tools.js";
import { REAL, SlurmJob } from "../system/slurm-job.js";

/** As install.sh leaves them. */
export const INSTALLED = join(CACHE, "engines");
export const VLLM_BIN = join(INSTALLED, "venv/bin");
export const MODELS = {
  dense: join(INSTALLED, "models/dense"),
  experts: join(INSTALLED, "models/experts"),
};

/** What vLLM needs to run on two cores, with no network. None of it bears on how a job is wired. */
export const CPU_ENV = {
  VLLM_NO_USAGE_STATS: "1",
  DO_NOT_TRACK: "1",
  HF_HUB_OFFLINE: "1",
  VLLM_CPU_OMP_THREADS_BIND: "nobind",
  OMP_NUM_THREADS: "1",
  TORCH_COMPILE_DISABLE: "1",
  VLLM_ENABLE_V1_MULTIPROCESSING: "0",
  VLLM_WORKER_MULTIPROC_METHOD: "fork",
};

export const TINY_ARGS = {
  "max-model-len": 1024,
  "enforce-eager": true,
  "kv-cache-memory-bytes": 64 * 2 ** 20,
  "max-num-batched-tokens": 512,
  "max-num-seqs": 8,
  dtype: "float32",
};
export const DENSE = { "enable-expert-parallel": false, args: TINY_ARGS };

export const SGLANG_ROLE = {
  "enable-expert-parallel": false,
  args: {
    device: "cpu",
    dtype: "float32",
    "attention-backend": "torch_native",
    "sampling-backend": "pytorch",
    "grammar-backend": "none",
    "disable-overlap-schedule": true,
    "sleep-on-idle": true,
    "context-length": 1024,
    "max-total-tokens": 4096,
    "max-running-requests": 8,
    "disaggregation-transfer-backend": "mooncake_tcp",
  },
};

export const ENGINES = {
  vllm: {
    path: `${INSTALLED}/vllm-routers/bin:${VLLM_BIN}`,
    job: { prefill: DENSE, decode: DENSE },
  },
  sglang: {
    path: `${INSTALLED}/sglang/bin`,
    job: {
      engine: "sglang",
      "vllm-version": undefined,
      prefill: SGLANG_ROLE,
      decode: SGLANG_ROLE,
      env: { SGLANG_USE_CPU_ENGINE: "1", LD_LIBRARY_PATH: `${INSTALLED}/lib` },
    },
  },
};

export const SHORT_SWEEP = {
  isl: 200,
  osl: 8,
  concurrency: [2],
  "min-prompts": 8,
  "prompts-per-concurrency": 2,
  "warmups-per-concurrency": 0,
  args: { "save-detailed": true },
};

/** A job on real Slurm whose engines and client are real. Each node has one "GPU". */
export async function engineJob(
  context: TestContext,
  { job, cluster }: Scenario,
  path = VLLM_BIN,
): Promise<SlurmJob> {
  const site = await SlurmJob.create(context, {
    without: [...REAL, "vllm", "nvidia-smi"],
    cluster: { "gpus-per-node": 1, env: CPU_ENV, ...cluster },
    job: {
      "vllm-version": "0.26",
      model: { name: "tiny", path: MODELS.dense },
      prefill: undefined,
      decode: undefined,
      benchmark: SHORT_SWEEP,
      timeouts: { ready: "6m", benchmark: "3m" },
      ...job,
    },
  });
  site.slurm.login.env.PATH = `${path}:${site.slurm.login.env.PATH}`;
  return site.submit();
}

/** An engine's own metrics, as the job kept them after a step. Asking the engine would race with its end. */
export function metricsAfter(job: SlurmJob, step: string, engine: string) {
  const text = job.read(`metrics/${step}/${engine}.prom`);
  return (name: string) => {
    const samples = text.matchAll(
      new RegExp(`^vllm:${name}\\{.*\\} (\\S+)`, "gm"),
    );
    // With no sample this throws, so that a missing metric is not taken for 0.
    return [...samples]
      .map(([, value]) => Number(value))
      .reduce((a, b) => a + b);
  };
}

/** The client's own result for the first point. */
export function resultOf(job: SlurmJob) {
  return JSON.parse(job.read(job.status.points[0].result));
}

/** Starts a program in `dir`, with vLLM on its PATH and no network but loopback. */
export function offline(
  argv: string[],
  dir: string,
  env = {},
  path = VLLM_BIN,
) {
  const script = 'ip link set lo up && exec "$@"';
  return start(["unshare", "--net", "bash", "-c", script, "-", ...argv], {
    cwd: dir,
    env: {
      ...env,
      PATH: `${path}:${process.env.PATH}:/usr/sbin`,
      HOME: dir,
    },
  });
}

/** A `--python` command with no network but loopback. */
export function offlinePython(python: string) {
  return `unshare --net bash -c 'PATH=$PATH:/usr/sbin ip link set lo up && exec "$@"' - ${python}`;
}
