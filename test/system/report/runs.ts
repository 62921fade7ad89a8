import {
  bareRun,
  json,
  plan,
  record,
  recordedRun,
  runFiles,
} from "../../runs/support.js";
import type { Files } from "../../support/project.js";

const cause = {
  program: "vllm-decode-0",
  reason: "CUDA out of memory",
  log: "/a/logs/vllm-decode-0.log",
  logTail: "loading\ntorch.OutOfMemoryError",
};
const workloads = ["short", "long"];
export const WEEK = {
  ...runFiles("mid/20260101-000000-1", {
    job: "mid",
    workloads,
    speeds: [1, 1.01, 0.99],
  }),
  ...runFiles("mid/20260102-000000-1", {
    job: "mid",
    workloads,
    speeds: [0.9, 0.91, 0.89],
  }),
  ...runFiles("b", {
    job: "mid-curve-with-a-rather-long-name-max-num-seqs-128",
    speeds: [1.3],
  }),
  ...bareRun("c", {
    job: "broken",
    workloads,
    status: { state: "FAILED", cause },
  }),
  ...bareRun("d", {
    job: "booting",
    status: { state: "RUNNING", phase: "boot" },
  }),
  "e/status.json": json({ job: "nameless", state: "TIMEOUT" }),
};

/** One job lost a tenth, one gained, one moved by noise, and one broke. */
export const CHANGES: Files = Object.assign(
  {},
  ...Object.entries({
    slower: [2, 1.8],
    faster: [1, 1.2],
    level: [1.5, 1.485],
    crashed: [3, 0],
  }).flatMap(([job, speeds]) =>
    ["old", "new"].map((side, day) =>
      runFiles(`${side}/${job}/2026010${day + 1}-000000-1`, {
        job,
        speeds: [speeds[day]!],
        status: speeds[day] ? {} : { state: "FAILED", cause },
      }),
    ),
  ),
);

/** A search on rate, whose target holds up to `most`. The steady figures are not those of the whole load. */
function searched(name: string, gpus: number, most: number): Files {
  const folder = `${name}/20260101-120000-1`;
  const records = [0.25, 0.5, 1, 1.25, 2].map((share) => {
    const rate = most * share;
    const met = share <= 1;
    const figures = {
      output_throughput: 500 * rate,
      total_token_throughput: 4500 * rate,
      median_ttft: 0.2 + share ** 3 / 2,
      p99_ttft: 0.6 + share ** 3,
      median_tpot: (0.012 + 0.012 * share) * (gpus > 2 ? 0.8 : 1),
      p99_tpot: 0.014 + 0.014 * share,
      median_e2el: 6 + 7 * share,
    };
    return record(`r${rate}`, {
      concurrency: null,
      requestRate: rate,
      ...(share < 2
        ? {}
        : {
            status: "overloaded",
            reason: `it served ${1.5 * most} of ${rate} requests/s`,
          }),
      slo: {
        met,
        sure: share !== 1.25,
        used: { ttft: 0.8 * share, tpot: 0.9 * share },
      },
      figures: {
        ...figures,
        total_token_throughput: 4000 * rate,
        mean_isl: 4000,
        mean_osl: 500,
        attainment: met ? 0.9996 : 0.5,
        goodput: met ? rate : rate / 2,
      },
      steady: { figures, uncertainty: { total_token_throughput: 0.012 } },
    });
  });
  const { processes } = JSON.parse(plan({ aggregated: gpus }));
  const argv = [
    "vllm",
    "serve",
    "--tensor-parallel-size",
    String(gpus),
    "--block-size",
    "64",
  ];
  return {
    ...recordedRun(folder, records),
    [`${folder}/plan.json`]: plan(
      {},
      {
        name,
        nodes: 1,
        model: { name: "org/model" },
        gpuHourPrice: 3.5,
        processes: [{ ...processes[0], argv }],
        benchmarks: [
          {
            name: "short",
            isl: 4000,
            osl: 500,
            slo: { ttft: 2, tpot: 0.03, attainment: 0.99 },
          },
        ],
      },
    ),
  };
}

export const SEARCHES = {
  ...searched("chat-tp2", 2, 6),
  ...searched("chat-tp4", 4, 16),
  ...searched("chat-tp8", 8, 20),
};
