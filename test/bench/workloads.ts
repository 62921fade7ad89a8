// Projects for the benchmark. Their recipes are the size of real ones: some 90 lines for a job.
import { stringify } from "yaml";
import MODELS from "../fixtures/memory/models.json" with { type: "json" };

export type Files = Record<string, string>;

const range = (length: number) => [...Array(length).keys()];
const CLUSTER = {
  "recipes/clusters/gb200.yaml":
    "gpus-per-node: 4\ngpu: gb200\nslurm: { partition: batch }\n",
  "recipes/models/r1.json": JSON.stringify(MODELS["DeepSeek-R1"], null, 2),
};

const role = (seqs: number) => ({
  "extra-args": `--kv-cache-dtype fp8 --block-size 256 --max-model-len 9280 --max-num-seqs ${seqs} --max-num-batched-tokens 8192 --gpu-memory-utilization 0.9 --no-enable-prefix-caching --compilation-config {"cudagraph_mode":"FULL_DECODE_ONLY"}`,
  env: Object.fromEntries(range(20).map((i) => [`NCCL_SETTING_${i}`, `${i}`])),
});
const profile = (name: string) => ({
  name,
  plugins: [
    { pluginRef: `${name}-filter` },
    { pluginRef: "active-request-scorer", weight: 2 },
    { pluginRef: "max-score-picker" },
  ],
});
const BASE = {
  cluster: "gb200",
  "vllm-version": "0.26.0",
  plugins: [
    { type: "always-disagg-pd-decider" },
    {
      type: "disagg-profile-handler",
      parameters: { deciders: { prefill: "always-disagg-pd-decider" } },
    },
    ...[
      "prefill-filter",
      "decode-filter",
      "active-request-scorer",
      "max-score-picker",
    ].map((type) => ({ type })),
  ],
  schedulingProfiles: [profile("prefill"), profile("decode")],
  prefill: role(16),
  decode: role(512),
};

const own = (index: number, nodes = 2) => ({
  model: {
    name: "org/model",
    path: "/models/model",
    config: "../models/r1.json",
  },
  prefill: { nodes, workers: nodes / 2 },
  decode: { nodes },
  benchmark: { isl: 8192, osl: 1024, concurrency: [index + 1, 1536] },
});

function project(count: number, recipe: (index: number) => object): Files {
  const jobs = range(count).map((i) => [
    `recipes/jobs/job-${i}.yaml`,
    stringify(recipe(i)),
  ]);
  return {
    ...CLUSTER,
    "recipes/base.yaml": stringify(BASE),
    ...Object.fromEntries(jobs),
  };
}

export const jobs = (count: number, nodes?: number) =>
  project(count, (i) => ({ extends: "../base.yaml", ...own(i, nodes) }));

export const wholeJobs = (count: number) =>
  project(count, (i) => ({
    ...BASE,
    ...own(i),
    prefill: { ...BASE.prefill, ...own(i).prefill },
    decode: { ...BASE.decode, ...own(i).decode },
  }));

export function host(cards: number, seats: number): Files {
  const each = (seat: (index: number) => object) =>
    Object.fromEntries(range(seats).map((i) => [`seat-${i}`, seat(i)]));
  return {
    "recipes/hosts/big.yaml": stringify({
      gpus: range(cards).map((index) => ({
        index,
        memory: "97249 MiB",
        "keep-free": "1 GiB",
      })),
      stacks: Object.fromEntries(
        range(cards).map((i) => [`stack-${i}`, { dir: `/opt/stacks/${i}` }]),
      ),
      seats: each((i) => ({
        stack: `stack-${i % cards}`,
        gpus: [i % cards],
        image: "vllm/vllm-openai:v0.26.0",
        model: { name: `org/model-${i}` },
        port: 8000 + i,
        bind: "0.0.0.0",
        "kv-cache": "8 GiB",
        overhead: "12 GiB",
        args: { "max-model-len": 8192 },
      })),
    }),
    "recipes/observed/big.yaml": stringify({
      seats: each((i) =>
        i < seats / 2
          ? { used: "16 GiB", "kv-cache": "4 GiB" }
          : { used: "24 GiB", "kv-cache": "12 GiB" },
      ),
    }),
  };
}
