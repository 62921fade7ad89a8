import { expect } from "vitest";
import { rigsmith, tempProject, type Files } from "../support/project.js";

export const json = JSON.stringify;

/** A client's result, as text. */
export function result(fields: object = {}) {
  return json({
    model_id: "org/model",
    num_prompts: 100,
    completed: 100,
    max_concurrency: 8,
    duration: 10,
    output_throughput: 1200,
    total_token_throughput: 6000,
    median_ttft_ms: 250,
    p99_ttft_ms: 900,
    median_tpot_ms: 20,
    median_e2el_ms: 4000,
    ...fields,
  });
}

/** A plan with only the keys that every plan has, and a process for each role. */
export function plan(gpus: Record<string, number>, fields: object = {}) {
  const processes = Object.entries(gpus).map(([role, length], node) => ({
    role,
    worker: 0,
    node,
    gpus: Array.from({ length }, (_, index) => index),
    argv: [],
    env: {},
  }));
  return json({ format: 1, nodes: processes.length, processes, ...fields });
}

export function rowsOf(files: Files, dirs = ["."]) {
  const ran = rigsmith(tempProject(files), ["report", ...dirs, "--json"]);
  expect(ran.status, ran.stderr).toBe(0);
  return { rows: JSON.parse(ran.stdout) as any[], stderr: ran.stderr };
}

/** Made-up sweeps with the shape of real ones. The second job ends in a partial point, the third in a failed one. */
export function standInSweeps(jobs: number): Files {
  const files: Files = {};
  for (let job = 0; job < jobs; job++) {
    const [prefill, decode] = [1 + (job % 3), 1 + (job % 2)];
    const tp = [2, 4, 8, 16, 1][job % 5]!;
    const name = `stand-in-${prefill}p${decode}d-tp${tp}`;
    const run = `logs/${name}/20260101-120000-1`;
    files[`${run}/plan.json`] = plan(
      { prefill: prefill * 4, decode: decode * 8 },
      { name, benchmark: { isl: 8192, osl: 1024 } },
    );
    for (const load of [4, 8, 16, 32, 64, 128, 256]) {
      const tpot = 5 + 22 / tp + (load * (0.02 + 0.022 * tp)) / decode;
      const ttft = 280 + 9 * job + load ** 1.5 / prefill;
      const output = (load * 1024) / ((ttft + 1024 * tpot) / 1000);
      const share = load < 256 ? 1 : ([1, 0.8, 0][job] ?? 1);
      files[`${run}/${name}_c${load}.json`] = result({
        model_id: "stand-in/model",
        max_concurrency: load,
        num_prompts: load * 10,
        completed: load * 10 * share,
        output_throughput: output * share,
        total_token_throughput: output * 9 * share,
        median_tpot_ms: tpot,
        median_ttft_ms: ttft,
        p99_ttft_ms: ttft * 2.4,
        median_e2el_ms: ttft + 1024 * tpot,
      });
    }
  }
  return files;
}

interface RunOf {
  job?: string;
  /** Multiplies the throughput of each repeat. */
  speeds?: number[];
  loads?: number[];
  workloads?: string[];
  status?: object;
  plan?: object;
}

/** A run's folder as a job with named workloads leaves it. */
export function runFiles(folder: string, given: RunOf = {}): Files {
  const {
    job = "job",
    speeds = [1],
    loads = [8, 16],
    workloads = ["short"],
  } = given;
  const files: Files = {};
  const benchmarks = workloads.map((name, index) => ({
    name,
    isl: 1024 * (index + 1),
    osl: 128,
    points: speeds.flatMap((speed, round) =>
      loads.map((concurrency) => {
        const file = `${job}_${name}_c${concurrency}_r${round + 1}_gpus_2.json`;
        const size = Math.sqrt(concurrency / 8);
        files[`${folder}/${file}`] = result({
          max_concurrency: concurrency,
          completed: speed > 0 ? 100 : 0,
          total_token_throughput: 6000 * speed * size,
          median_tpot_ms: 20 * size * (index + 1),
        });
        return {
          concurrency,
          result: file,
          repeat: speeds.length > 1 ? round + 1 : undefined,
        };
      }),
    ),
  }));
  const points = benchmarks.flatMap((own) =>
    own.points.map((point) => ({ ...point, state: "passed" })),
  );
  return {
    ...files,
    [`${folder}/plan.json`]: plan(
      { aggregated: 2 },
      { name: job, model: { name: "org/model" }, benchmarks, ...given.plan },
    ),
    [`${folder}/status.json`]: json({
      state: "COMPLETED",
      points,
      ...given.status,
    }),
  };
}

/** The same before any result is there. */
export function bareRun(folder: string, given: RunOf): Files {
  const files = runFiles(folder, {
    ...given,
    status: { points: [], ...given.status },
  });
  return Object.fromEntries(
    Object.entries(files).filter(([path]) => !path.includes("_gpus_")),
  );
}

/** A point's record, as the job's judge writes it. */
export function record(name: string, fields: object = {}) {
  return {
    format: 1,
    name,
    workload: "short",
    concurrency: 8,
    requestRate: null,
    repeat: null,
    result: `${name}.json`,
    status: "ok",
    reason: null,
    warnings: [],
    requested: 100,
    completed: 100,
    figures: {
      output_throughput: 1200,
      total_token_throughput: 6000,
      median_ttft: 0.5,
      median_tpot: 0.02,
      mean_isl: 480,
      mean_osl: 120,
    },
    steady: null,
    ...fields,
  };
}

/** A run whose plan lists no point, as after a search. */
export function recordedRun(
  folder: string,
  records: any[],
  status: object = {},
): Files {
  const points = records.map(({ result, status, reason }) => ({
    result,
    status,
    reason,
    state: status === "failed" ? "failed" : "passed",
  }));
  return {
    [`${folder}/plan.json`]: plan(
      { aggregated: 2 },
      {
        name: "job",
        model: { name: "org/model" },
        benchmarks: [{ name: "short", isl: 512, osl: 128 }],
      },
    ),
    [`${folder}/status.json`]: json({ state: "COMPLETED", points, ...status }),
    ...Object.fromEntries(
      records.map((own) => [`${folder}/points/${own.name}.json`, json(own)]),
    ),
  };
}

/** What a gate of 5% says of the folders `old` and `new`. */
export function gate(files: Files, ...args: string[]) {
  const ran = rigsmith(tempProject(files), [
    "compare",
    "old",
    "new",
    "--max-regression=5",
    "--json",
    ...args,
  ]);
  return { status: ran.status, ...JSON.parse(ran.stdout) };
}
