import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { planProject } from "../../src/project/plan.js";
import { renderProject } from "../../src/project/render.js";
import { loadSelection } from "../../src/project/selection.js";
import { folderDisk } from "../../src/recipe/disk.js";
import { driftIn, flagsOf, jobFiles } from "../support/jobs.js";
import {
  ROOT,
  planFiles,
  renderFiles,
  tempProject,
} from "../support/project.js";
import { GIB } from "./support.js";

const IMAGE = "vllm/vllm-openai:v0.26.0";
const ENGINE = { tp: 1, dp: 1, "enable-expert-parallel": false };
const SEAT = { stack: "main", gpus: [0], port: 8001, bind: "127.0.0.1" };
// A job's script works it out.
const LIBRARY_PATH = expect.stringMatching(/^`env LIBRARY_PATH` .* not set$/);

function project(job: object = {}, seat: object = {}, host: object = {}) {
  return {
    ...jobFiles(
      {
        model: { name: "org/m", path: "/models/m", config: "../m.json" },
        aggregated: ENGINE,
        ...job,
      },
      { gpu: "h200", container: { runtime: "pyxis", image: IMAGE } },
    ),
    "recipes/m.json": readFileSync(`${ROOT}/recipes/models/gpt-oss-120b.json`),
    "recipes/hosts/h.yaml": {
      gpus: [0, 1].map((index) => ({ index, type: "h200" })),
      stacks: { main: { dir: "/opt/main" } },
      seats: { chat: { ...SEAT, job: "job", ...seat } },
      ...host,
    },
  };
}

function seatOf(...given: Parameters<typeof project>) {
  const files = renderFiles(project(...given));
  const text = (name: string) => files.get(`hosts/h/${name}`)!.text;
  const { seats } = JSON.parse(text("plan.json"));
  return { ...seats[0], seats, drift: driftIn(text("README.md")) };
}

const errorsOf = (...given: Parameters<typeof project>) =>
  planFiles(project(...given))
    .diagnostics.filter(({ severity }) => severity === "error")
    .map(({ code, message }) => `${code}: ${message}`);

test("a seat has its job's model, image, flags and variables, however they were spelt", () => {
  const { argv, env, image, drift, gpuMemoryUtilization } = seatOf(
    {
      container: {
        image: "docker://registry.example#vllm/vllm-openai:v0.26.0",
      },
      network: { interface: "ib0" },
      env: { HF_TOKEN: { expand: "${HF_TOKEN:-}" }, TEXT: "null" },
      aggregated: {
        tp: 1,
        dp: 2,
        env: { UCX_TLS: null },
        args: {
          "api-key": { expand: "${KEY}" },
          "enable-prefix-caching": false,
          "gpu-memory-utilization": 0.8,
        },
        "extra-args": "-cc.mode=3 --max_num_seqs 7",
      },
    },
    { gpus: [0, 1] },
  );
  expect(argv[0]).toBe("/models/m");
  expect(flagsOf(argv)).toMatchObject({
    "served-model-name": "org/m",
    "data-parallel-size": "2",
    "enable-expert-parallel": true,
    "api-server-count": "4",
    "api-key": "${KEY}",
    "no-enable-prefix-caching": true,
    "compilation-config": '{"mode":3}',
    "max-num-seqs": "7",
  });
  expect([image, gpuMemoryUtilization]).toEqual([
    `registry.example/${IMAGE}`,
    0.8,
  ]);
  expect(env).toMatchObject({
    HF_TOKEN: "${HF_TOKEN:-}",
    TEXT: "null",
    VLLM_SKIP_P2P_CHECK: "1",
  });
  expect(Object.keys(env).filter((name) => /UCX|IFNAME/.test(name))).toEqual(
    [],
  );
  expect(drift).toEqual([LIBRARY_PATH]);
});

test("the seat's own keys win, and the README lists them", () => {
  const args = { "max-num-seqs": 7, seed: 1, "kv-cache-memory-bytes": 9 * GIB };
  const job = { aggregated: { ...ENGINE, args }, env: { A: "a" } };
  expect(seatOf(job)).toMatchObject({
    kvBytes: 9 * GIB,
    drift: [LIBRARY_PATH],
  });
  const { drift } = seatOf(job, {
    image: "vllm/vllm-openai:v0.25.0",
    "kv-cache": "8 GiB",
    args: { seed: null },
    "extra-args": "--max-num-seqs 9",
    env: { A: null },
  });
  expect(drift).toEqual([
    `\`image\` | \`${IMAGE}\` | \`vllm/vllm-openai:v0.25.0\``,
    "`KV cache` | `9 GiB` | `8 GiB`",
    "`--max-num-seqs` | `7` | `9`",
    "`--seed` | `1` | not set",
    LIBRARY_PATH,
    "`env A` | `a` | not set",
  ]);
});

test("`kv-cache: job` pins the cache that the job is estimated to have", () => {
  const [budget] = planFiles(project()).jobs[0]!.budgets;
  const { kvTokens, drift } = seatOf({}, { "kv-cache": "job" });
  expect([kvTokens, drift]).toEqual([budget!.kvTokens, [LIBRARY_PATH]]);
  const smaller = { gpus: [{ index: 0, type: "h100-80gb" }] };
  expect(errorsOf({}, { "kv-cache": "job" }, smaller)).toEqual([
    expect.stringMatching(/^gpu-overbooked/),
  ]);
  expect(seatOf({}, {}, smaller).drift).toContain(
    "`GPU` | `h200` | `h100-80gb`",
  );
});

test("a model of the Hub keeps the name that it was served under", () => {
  const { argv, drift } = seatOf({ model: { name: "chat", path: "org/m" } });
  expect([argv[0], flagsOf(argv)["served-model-name"], drift]).toEqual([
    "org/m",
    "chat",
    [LIBRARY_PATH],
  ]);
});

test("a job's engines take a seat each, in the file's order", () => {
  const own = { ...SEAT, gpus: [1], port: 8002 };
  const seats = {
    plain: { ...own, image: IMAGE, model: "org/x", state: "stopped" },
    a: { ...SEAT, job: "job" },
    b: { ...own, job: "job" },
    old: { ...own, job: "gone", "kv-cache": "job", state: "retired" },
  };
  const job = { aggregated: { ...ENGINE, workers: 2 } };
  expect(seatOf(job, {}, { seats }).seats.map(({ name }: any) => name)).toEqual(
    Object.keys(seats),
  );
});

test.each<[string, object, object?]>([
  ["prefill and decode", { aggregated: null, prefill: ENGINE, decode: ENGINE }],
  ["spans 2 nodes", { aggregated: { nodes: 2 } }],
  [
    "its engine is sglang",
    { engine: "sglang", container: { image: "lmsysorg/sglang:v0.5.16" } },
  ],
  ["`setup-script`", { "setup-script": "../m.json" }],
  ["has 2 engines", { aggregated: { ...ENGINE, workers: 2 } }],
  ["there is no job `jbo`", {}, { job: "jbo", "kv-cache": "job" }],
  ["`seats.chat.image` is missing", { container: { image: "/i/vllm.sqsh" } }],
  ["cannot be estimated", { gpu: null }, { "kv-cache": "job" }],
  [
    "the seat names none",
    {},
    { job: null, image: IMAGE, model: "a/b", "kv-cache": "job" },
  ],
  ["seat-parallelism", {}, { gpus: [0, 1] }],
  [
    "max-num-seqs",
    { aggregated: { ...ENGINE, args: { "max-num-seqs": "x" } } },
  ],
])("one error says %s", (said, job, seat) => {
  expect(errorsOf(job, seat)).toEqual([expect.stringContaining(said)]);
});

test("generating the host alone gives the same files", () => {
  const disk = folderDisk(tempProject(project()));
  const alone = renderProject(planProject(loadSelection(disk, ["h"])));
  const path = "hosts/h/README.md";
  expect(alone.get(path)).toEqual(renderFiles(project()).get(path));
  expect(alone.has("jobs/job/README.md")).toBe(false);
});

test("a seat has none of its job's simulations", () => {
  const real = {
    method: "ngram",
    num_speculative_tokens: 3,
    prompt_lookup_max: 3,
  };
  const config = {
    ...real,
    rejection_sample_method: "synthetic",
    synthetic_acceptance_length: 2,
  };
  const { argv, env } = seatOf({
    env: { VLLM_MOE_ROUTING_SIMULATION_STRATEGY: "uniform_random" },
    aggregated: { ...ENGINE, args: { "speculative-config": config } },
  });
  expect(flagsOf(argv)["speculative-config"]).toBe(JSON.stringify(real));
  expect(env).not.toHaveProperty("VLLM_MOE_ROUTING_SIMULATION_STRATEGY");
});

test("a job's paths must be among its seat's volumes", () => {
  const job = {
    model: { name: "org/m", config: "../m.json" },
    env: { HF_HOME: "/shared/hf" },
    aggregated: { ...ENGINE, args: { "chat-template": "/shared/t.jinja" } },
  };
  expect(errorsOf(job)).toEqual([
    "unmounted-path: no volume of seat `chat` holds `/shared/t.jinja`, which `chat-template` names",
    "unmounted-path: no volume of seat `chat` holds `/shared/hf`, which `HF_HOME` names",
  ]);
  expect(errorsOf(job, { volumes: ["/data:/shared"] })).toEqual([]);
});
