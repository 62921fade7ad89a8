// Defaults that follow from how Slurm, the runtimes and vLLM behave, and the keys that override them.
import { describe, expect, test } from "vitest";
import { imageVersion } from "../../src/engines/image.js";
import { JOB, flagsOf, jobFiles, planOf } from "../support/jobs.js";
import { messagesOf } from "../support/project.js";

const PAIR = { prefill: {}, decode: {} };
const DENSE = { "enable-expert-parallel": false };
const QUIET = { allow: ["idle-gpus"] };
const sweepOf = (keys: object) =>
  planOf({ ...PAIR, benchmark: { ...JOB.benchmark, ...keys } }).benchmark;

describe("the client", () => {
  const seedsOf = (keys: object) => {
    const { argv, points } = sweepOf(keys);
    return points.map((point: any) => flagsOf([...argv, ...point.argv]).seed);
  };

  test("gives each point a seed of its own, which other points do not move", () => {
    const seeds = seedsOf({ concurrency: [1, 8, 64] });
    expect(new Set(seeds).size).toBe(3);
    expect(seedsOf({ concurrency: [64, 2] })[0]).toBe(seeds[2]);
  });

  test("takes the recipe's seed, and warns where points would share it", () => {
    const benchmark = { ...JOB.benchmark, "extra-args": "--seed 7" };
    expect(seedsOf({ ...benchmark, concurrency: [1, 8] })).toEqual(["7", "7"]);
    const said = (concurrency: number[]) =>
      messagesOf(
        jobFiles({ ...PAIR, benchmark: { ...benchmark, concurrency } }),
      );
    expect(said([1, 8])).toContain("warning[repeated-prompts]");
    expect(said([8])).toBe("");
  });

  test.each([
    [{}, "openai", "/v1/completions"],
    [{ backend: "openai-chat" }, "openai-chat", "/v1/chat/completions"],
    [
      { endpoint: "/v1/chat/completions" },
      "openai-chat",
      "/v1/chat/completions",
    ],
    [
      { backend: "openai-chat", endpoint: "/a/chat/completions" },
      "openai-chat",
      "/a/chat/completions",
    ],
  ])("with %j, asks by %s at %s", (args, backend, endpoint) => {
    expect(flagsOf(sweepOf({ args }).argv)).toMatchObject({
      backend,
      endpoint,
    });
  });
});

describe("Slurm", () => {
  const slurmOf = (options: object, srun: object = {}) =>
    planOf(
      { aggregated: { ...DENSE, tp: 2 } },
      { slurm: { options, "srun-options": srun } },
    ).slurm;

  test.each([
    [{}, "0", undefined],
    [{ mem: "500G" }, "500G", undefined],
    [{ "mem-per-gpu": "50G" }, undefined, undefined],
    [{ mem: false }, undefined, undefined],
    [{ exclusive: false }, "60G", "12"],
    [{ exclusive: "user" }, "60G", "12"],
    [{ oversubscribe: true }, "60G", "12"],
    [{ exclusive: false, "cpus-per-task": 2, mem: "1G" }, "1G", "2"],
    [
      { exclusive: false, "cpus-per-gpu": 2, "mem-per-cpu": "1G" },
      undefined,
      undefined,
    ],
  ])("with %j, is asked for memory %s and CPUs %s", (options, mem, cpus) => {
    const { sbatch, srun } = slurmOf(options);
    expect([
      sbatch.mem,
      sbatch["cpus-per-task"],
      srun["cpus-per-task"],
    ]).toEqual([mem, cpus, cpus]);
  });

  test.each([
    [{}, {}, "none"],
    [{}, { "cpu-bind": "sockets" }, "sockets"],
    [{}, { "cpu-bind": false }, undefined],
    [{ hint: "nomultithread" }, {}, undefined],
  ])("with %j and %j, binds the task to %s", (options, srun, binding) => {
    expect(slurmOf(options, srun).srun["cpu-bind"]).toBe(binding);
  });
});

test.each([
  [undefined, ["--container-writable", "--no-container-entrypoint"]],
  [
    ["--container-entrypoint"],
    ["--container-entrypoint", "--container-writable"],
  ],
  [
    ["--container-readonly"],
    ["--container-readonly", "--no-container-entrypoint"],
  ],
])("Pyxis with the options %j gets %j", (options, words) => {
  const container = { runtime: "pyxis", image: "/a.sqsh", options };
  expect(planOf(PAIR, { container }).container.options).toEqual(words);
});

describe.each([
  ["vllm", "llm-d", ["epp", "pd-sidecar-decode-0"]],
  ["vllm", "vllm-router", []],
  ["vllm", "dynamo", []],
  ["sglang", "sglang-router", []],
  ["sglang", "dynamo", []],
])("%s behind %s", (engine, kind, untold) => {
  const role = { tp: 2, dp: 1, "enable-expert-parallel": false };
  const job = {
    engine,
    router: { kind, ...(kind !== "llm-d" && { replicas: 2 }) },
    prefill: role,
    decode: role,
    "share-nodes": true,
    allow: ["idle-gpus"],
  };

  test("on one node binds all addresses only where it cannot be told", () => {
    const { services, processes } = planOf(job, {
      network: { interface: "ib0" },
    });
    // torch's rendezvous
    const isOpen = (port: string) => /^0\.0\.0\.0:(?!250)/.test(port);
    const open = services.filter(({ ports }: any) => ports.some(isOpen));
    expect(open.map(({ name }: any) => name).toSorted()).toEqual(untold);
    for (const { env } of processes)
      expect(env).toMatchObject({
        GLOO_SOCKET_IFNAME: "lo",
        NCCL_SOCKET_IFNAME: "lo",
        CUDA_DEVICE_ORDER: "PCI_BUS_ID",
        ...(kind === "dynamo" && { DYN_EVENT_PLANE_HOST: "<node-0>" }),
      });
  });
});

describe("an engine's environment", () => {
  test("leaves the choice of kernel to vLLM, and lets UCX fall back to TCP", () => {
    const [{ env }] = planOf(PAIR).processes;
    expect(env).not.toHaveProperty("VLLM_USE_DEEP_GEMM");
    expect(env.UCX_TLS.split(",")).toContain("tcp");
  });

  test("has VLLM_PORT only where one rank reads it", () => {
    const { processes } = planOf({
      "share-nodes": true,
      prefill: { ...DENSE, tp: 2 },
      decode: { ...DENSE, dp: 2 },
    });
    expect(processes.map(({ env }: any) => env.VLLM_PORT)).toEqual([
      "20000",
      undefined,
    ]);
  });

  test.each([
    [{ dp: 4 }, true],
    [{ tp: 8 }, true],
    [{ tp: 4 }, false],
    [{ tp: 8, env: { VLLM_PORT: null } }, false],
  ])("the recipe's own VLLM_PORT on %j is a race: %s", (role, isRace) => {
    const job = {
      ...QUIET,
      aggregated: { ...DENSE, ...role },
      env: { VLLM_PORT: 20_000 },
    };
    expect(messagesOf(jobFiles(job)).includes("[port-race]")).toBe(isRace);
  });
});

describe("the image", () => {
  test.each([
    ["vllm/vllm-openai:v0.26.0", "0.26.0"],
    ["docker://vllm/vllm-openai:v0.26.0-cu130", "0.26.0"],
    ["example.net#vllm/vllm-openai-rocm:v0.35.0@sha256:0a", "0.35.0"],
    ["/images/vllm+vllm-openai+v0.26.1.sqsh", "0.26.1"],
    ["./vllm-openai_v0.26.0.sif", "0.26.0"],
    ["./vllm-0.26.0+cu130.sqsh", "0.26.0"],
    ["example.net:5000/vllm:0.9", "0.9"],
    ["vllm/vllm-openai:latest", "latest"],
    ["vllm/vllm-openai", "latest"],
    ["vllm/vllm-openai:cu130-nightly", "nightly"],
    ["/images/vllm-openai-nightly.sqsh", "nightly"],
    ["vllm/vllm-openai:v1.2.0", "1.2.0"],
    ["example.net/nvidia/vllm:25.09-py3", undefined],
    ["team/vllm-runtime:0.8.1", undefined],
    ["team/llm-d-vllm:v0.7.0", undefined],
    ["/vllm-0.26/other.sqsh", undefined],
  ])("%s is of vLLM %s", (image, version) => {
    expect(imageVersion(image)).toBe(version);
  });

  test("picks the catalogue, unless the job names a version", () => {
    const container = { runtime: "docker", image: "vllm/vllm-openai:v0.26.0" };
    const aggregated = { args: { "enable-extensible-kv-cache": false } };
    const said = (keys: object) =>
      messagesOf(jobFiles({ aggregated, ...keys }, { container }));
    expect(said({})).toContain("is not a flag of vLLM 0.26.0");
    const allow = { "image-mismatch": "0.35 is mounted over it" };
    expect(said({ "vllm-version": "0.35", allow })).toBe("");
  });
});
