import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { SEEDED } from "../support/arbitrary.js";
import { JOB, flagsOf, jobFiles, planOf, plansOf } from "../support/jobs.js";
import { messagesOf, renderFiles } from "../support/project.js";

const PAIR = { prefill: {}, decode: {} };
const yamlOf = (job: object, name: string) =>
  parse(renderFiles(jobFiles(job)).get(`jobs/job/${name}`)!.text);

describe("engines", () => {
  const kvConfig = (process: any) =>
    JSON.parse(String(flagsOf(process.argv)["kv-transfer-config"]));

  test("prefill produces KV and decode consumes it, unless a role says otherwise", () => {
    const roles = (job: object) =>
      planOf(job).processes.map((p: any) => kvConfig(p).kv_role);
    expect(roles(PAIR)).toEqual(["kv_producer", "kv_consumer"]);
    expect(roles({ ...PAIR, decode: { "kv-role": "kv_both" } })).toEqual([
      "kv_producer",
      "kv_both",
    ]);
  });

  test("a flag of the user's replaces the default of its name", () => {
    const own = { kv_connector: "NixlConnector", kv_role: "kv_both" };
    const args = {
      kv_transfer_config: own,
      "api-server-count": 2,
      "trust-remote-code": false,
    };
    const [process] = planOf({ prefill: { args }, decode: { args } }).processes;
    expect(kvConfig(process)).toEqual(own);
    expect(
      process.argv.filter((word: string) =>
        /kv.transfer|api-server|trust/.test(word),
      ),
    ).toHaveLength(3);
    expect(flagsOf(process.argv)).toMatchObject({
      "api-server-count": "2",
      "no-trust-remote-code": true,
    });
  });

  test("aggregated engines have no KV transfer and no sidecar", () => {
    const plan = planOf({ aggregated: {} });
    expect(flagsOf(plan.processes[0].argv)).not.toHaveProperty(
      "kv-transfer-config",
    );
    expect(plan.router.endpoints).toMatchObject([{ port: 8200 }]);
  });

  test("ports move", () => {
    const ports = { vllm: 7000, sidecar: 7100, nixl: 7200, master: 7300 };
    const { processes } = planOf({
      prefill: { tp: 8 },
      decode: { tp: 8 },
      ports,
    });
    expect(flagsOf(processes[2].argv)).toMatchObject({
      port: "7000",
      "master-port": "7300",
    });
    expect(processes[2]).toMatchObject({
      ports: { sidecar: 7100 },
      env: { VLLM_NIXL_SIDE_CHANNEL_PORT: "7200" },
    });
  });
});

describe("environment", () => {
  test("role beats job, which beats cluster, which beats the defaults; null removes", () => {
    const { processes } = planOf(
      {
        env: { B: "job", C: "job", D: null },
        prefill: {},
        decode: { env: { C: "role", A: null, UCX_TLS: null } },
      },
      {
        env: {
          A: "cluster",
          B: "cluster",
          D: "cluster",
          VLLM_USE_DEEP_GEMM: "0",
        },
      },
    );
    expect(processes[0].env).toMatchObject({
      A: "cluster",
      B: "job",
      C: "job",
      VLLM_USE_DEEP_GEMM: "0",
    });
    expect(processes[1].env.C).toBe("role");
    for (const name of ["A", "D", "UCX_TLS"])
      expect(processes[1].env).not.toHaveProperty(name);
  });

  test("NVSHMEM is set up only where an engine spans nodes", () => {
    const { processes } = planOf({
      prefill: { nodes: 2, workers: 2 },
      decode: { nodes: 2 },
    });
    expect(processes.map((p: any) => p.env.NVSHMEM_REMOTE_TRANSPORT)).toEqual([
      undefined,
      undefined,
      "ibgda",
      "ibgda",
    ]);
  });

  test("vLLM's ready timeout follows the job's", () => {
    const { processes } = planOf({ ...PAIR, timeouts: { ready: "1h" } });
    expect(processes[0].env.VLLM_ENGINE_READY_TIMEOUT_S).toBe("3600");
  });
});

describe("the sweep", () => {
  test("has 10 prompts for each unit, at least 16, and counts the GPUs that engines use", () => {
    const benchmark = {
      ...JOB.benchmark,
      concurrency: [1, 2, 64],
      "result-name": "r",
    };
    const plan = planOf({
      prefill: { dp: 1 },
      decode: { workers: 3, dp: 2 },
      benchmark,
    });
    expect(
      plan.benchmark.points.map((p: any) => [
        p.prompts,
        p.minCompleted,
        p.result,
      ]),
    ).toEqual([
      [16, 16, "r_c1_gpus_7_ctx_1_gen_6.json"],
      [20, 19, "r_c2_gpus_7_ctx_1_gen_6.json"],
      [640, 608, "r_c64_gpus_7_ctx_1_gen_6.json"],
    ]);
  });

  test("makes vLLM's client draw prompts from [ratio × isl, isl], and no longer answers than osl", () => {
    const length = fc.integer({ min: 1, max: 200_000 });
    fc.assert(
      fc.property(
        length,
        length,
        fc.integer({ min: 0, max: 100 }),
        (isl, osl, percent) => {
          const ratio = percent / 100;
          const benchmark = {
            isl,
            osl,
            concurrency: 1,
            "random-range-ratio": ratio,
          };
          const flags: any = flagsOf(
            planOf({ aggregated: {}, benchmark }).benchmark.argv,
          );
          const spread = JSON.parse(flags["random-range-ratio"]);
          const { input = spread, output = spread } = spread;
          const shortest = Math.floor(flags["random-input-len"] * (1 - input));
          expect(shortest).toBeGreaterThanOrEqual(Math.max(1, ratio * isl));
          expect(shortest).toBeLessThanOrEqual(ratio * isl + 2);
          expect(Math.ceil(flags["random-input-len"] * (1 + input))).toBe(isl);
          expect(
            Math.ceil(flags["random-output-len"] * (1 + output)),
          ).toBeLessThanOrEqual(osl);
        },
      ),
      { ...SEEDED, examples: [[1024, 1, 80]] },
    );
  });

  test("evaluates at the sweep's highest concurrency by default", () => {
    const benchmark = { ...JOB.benchmark, concurrency: [256, 4] };
    expect(planOf({ ...PAIR, benchmark, eval: {} }).eval.concurrency).toBe(256);
  });
});

describe("the router", () => {
  test("has circuit breakers above the peak on both clusters, and binds loopback", () => {
    const benchmark = { ...JOB.benchmark, concurrency: [50_000] };
    const {
      admin,
      static_resources: { listeners, clusters },
    } = yamlOf({ ...PAIR, benchmark }, "envoy.yaml");
    const limits = clusters.flatMap((c: any) =>
      Object.values(c.circuit_breakers.thresholds[0]),
    );
    expect(limits).toEqual(Array(6).fill(100_000));
    for (const { address } of [admin, ...listeners])
      expect(address.socket_address.address).toBe("127.0.0.1");
  });

  test("keeps every EPP key of the recipe, and reads the run's own endpoints", () => {
    const plugins = [
      {
        name: "files",
        type: "file-discovery",
        parameters: { path: "/tmp/x.yaml", watchFile: false },
      },
      { type: "max-score-picker" },
    ];
    const epp = {
      featureGates: ["flowControl"],
      flowControl: { maxRequests: 10 },
    };
    expect(
      yamlOf({ aggregated: {}, plugins, ...epp }, "epp-config.yaml"),
    ).toEqual({
      apiVersion: "llm-d.ai/v1alpha1",
      kind: "EndpointPickerConfig",
      plugins: [
        {
          ...plugins[0],
          parameters: { path: "endpoints.yaml", watchFile: false },
        },
        plugins[1],
      ],
      dataLayer: { discovery: { pluginRef: "files" } },
      ...epp,
    });
  });
});

describe("a matrix", () => {
  const pointsOf = (matrix: object) => plansOf(jobFiles({ ...PAIR, matrix }));
  const namesOf = (matrix: object) => pointsOf(matrix).map(({ name }) => name);

  test("makes a job for each point that is not excluded, with typed values", () => {
    const points = pointsOf({
      axes: {
        "decode.args.max-num-seqs": [64, 128],
        "decode.args.enforce-eager": [true, false],
      },
      exclude: [
        { "decode.args.max-num-seqs": 128, "decode.args.enforce-eager": true },
      ],
    });
    expect(
      points.map(({ name, processes }) => [
        name,
        processes[1].argv.slice(-3).join(" "),
      ]),
    ).toEqual([
      [
        "job-max-num-seqs-64-enforce-eager-true",
        "--max-num-seqs 64 --enforce-eager",
      ],
      [
        "job-max-num-seqs-64-enforce-eager-false",
        "--max-num-seqs 64 --no-enforce-eager",
      ],
      [
        "job-max-num-seqs-128-enforce-eager-false",
        "--max-num-seqs 128 --no-enforce-eager",
      ],
    ]);
  });

  test("keeps a point's name when values are added", () => {
    const [before] = namesOf({ axes: { "decode.tp": [2] } });
    expect(namesOf({ axes: { "decode.tp": [1, 2] } })[1]).toBe(before);
  });

  test("names points apart, and inside out/, whatever their values", () => {
    expect(
      namesOf({
        axes: {
          "prefill.tp": [1],
          "decode.tp": [2],
          "benchmark.concurrency": [[1, 8]],
        },
      }),
    ).toEqual(["job-prefill-tp-1-decode-tp-2-concurrency-1x8"]);
    const names = namesOf({
      axes: { "env.A": ["../../x", "../x", "a b", "a-b", "", "x".repeat(500)] },
    });
    expect(new Set(names).size).toBe(6);
    for (const name of names) expect(name).toMatch(/^job-A-[\w.-]{1,40}$/);
  });

  test("can vary the cluster", () => {
    const files = jobFiles({
      aggregated: {},
      matrix: { axes: { cluster: ["c", "big"] } },
    });
    const plans = plansOf({
      ...files,
      "recipes/clusters/big.yaml": "gpus-per-node: 8",
    });
    expect(plans.map(({ roles }) => roles[0].dp)).toEqual([4, 8]);
  });

  test("overrides a flag that the job has in extra-args", () => {
    const aggregated = { "extra-args": "--max-num-seqs 16" };
    const { processes } = planOf({
      aggregated,
      matrix: { axes: { "aggregated.args.max-num-seqs": [64] } },
    });
    expect(processes[0].argv.join(" ").match(/--max-num-seqs \d+/g)).toEqual([
      "--max-num-seqs 64",
    ]);
  });
});

test("a warning is allowed by its code", () => {
  const job = { aggregated: { dp: 1 } };
  expect(messagesOf(jobFiles(job))).toContain("warning[idle-gpus]");
  expect(messagesOf(jobFiles({ ...job, allow: ["idle-gpus"] }))).toBe("");
});

test("server.sh does not grow with the nodes", () => {
  const linesFor = (nodes: number) =>
    renderFiles(
      jobFiles({ prefill: { nodes, workers: nodes / 2 }, decode: { nodes } }),
    )
      .get("jobs/job/server.sh")!
      .text.split("\n").length;
  expect(linesFor(512)).toBeLessThanOrEqual(linesFor(2));
});
