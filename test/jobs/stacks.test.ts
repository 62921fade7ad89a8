// SGLang, Dynamo, the native routers and the recipe's own services, as plans.
import { describe, expect, test } from "vitest";
import { compareJob } from "../../src/diff/job.js";
import { MODELS } from "../models/support.js";
import { flagsOf, jobFiles, planOf, plansOf } from "../support/jobs.js";
import { messagesOf, planFiles, renderFiles } from "../support/project.js";

const ONE = { "enable-expert-parallel": false };
const SPLIT = { prefill: { nodes: 1 }, decode: { nodes: 1 } };
const SGLANG = { engine: "sglang", ...SPLIT };
const DYNAMO = { router: { kind: "dynamo" }, ...SPLIT };

const serviceOf = (plan: any, name: string) =>
  plan.services.find((service: any) => service.name === name);
const namesOf = (plan: any) => plan.services.map((s: any) => s.name);
const codesOf = (job: object) =>
  planFiles(jobFiles({ allow: "idle-gpus", ...job })).diagnostics.map(
    ({ code }) => code,
  );

describe("SGLang", () => {
  test.each([
    [{ tp: 4, ...ONE }, { "tp-size": "4" }],
    [{ tp: 4 }, { "tp-size": "4", "ep-size": "4" }],
    [
      { tp: 2, pp: 2, ...ONE },
      { "tp-size": "2", "pp-size": "2" },
    ],
    [
      { tp: 2, dp: 2, ...ONE },
      { "tp-size": "2", "dp-size": "2" },
    ],
    [
      { tp: 2, dp: 2, "dp-attention": false },
      { "tp-size": "2", "dp-size": "2", "ep-size": "2" },
    ],
    [
      { dp: 4, "dp-attention": true, ...ONE },
      { "tp-size": "4", "dp-size": "4", "enable-dp-attention": true },
    ],
    [
      { nodes: 2, tp: 2, args: { ep: 2 } },
      {
        "tp-size": "8",
        "dp-size": "4",
        "enable-dp-attention": true,
        nnodes: "2",
      },
    ],
  ])("%j has these sizes", (aggregated, sizes) => {
    const [{ argv }] = planOf({ engine: "sglang", aggregated }).processes;
    const given = Object.entries(flagsOf(argv)).filter(([name]) =>
      /-size$|attention|nnodes/.test(name),
    );
    expect(Object.fromEntries(given)).toEqual(sizes);
  });

  test("an engine's nodes meet at its leader, and the router lists only leaders", () => {
    const plan = planOf({ ...SGLANG, prefill: { nodes: 4, workers: 2 } });
    expect(flagsOf(serviceOf(plan, "sglang-prefill-1.1").argv)).toMatchObject({
      "dist-init-addr": "<node-2>:25000",
      "node-rank": "1",
      "disaggregation-mode": "prefill",
    });
    expect(
      serviceOf(plan, "sglang-prefill-1")
        .ports.map((p: string) => p.split(":")[1])
        .join(),
    ).toBe("30000,30100,25000,25001,25002,25003,25004,25005,25006,25013");
    expect(serviceOf(plan, "sglang-router").argv.join(" ")).toContain(
      "--pd-disaggregation --prefill http://<node-0>:30000 30100 --prefill http://<node-2>:30000 30100 --decode http://<node-4>:30000 ",
    );
    expect(plan.benchmark.client).toBe("sglang");
  });

  test("in a pipeline, the first stage's node publishes for every attention rank", () => {
    const { services } = planOf({
      engine: "sglang",
      router: { kind: "dynamo", "kv-events": "aggregated" },
      aggregated: { pp: 2, dp: 4 },
    });
    const engines = services.filter(({ name }: any) =>
      name.startsWith("sglang"),
    );
    expect(
      engines.map(({ ports }: any) => ports.join().match(/75\d\d/g)),
    ).toEqual([["7500", "7501", "7502", "7503"], null]);
  });

  test.each<[string, object, RegExp]>([
    [
      "Llama-3.1-70B",
      ONE,
      /error\[out-of-memory\].*take 131.\d GiB[^]*on 4 GPUs/,
    ],
    [
      "Llama-3.1-70B",
      { ...ONE, tp: 2 },
      /tight-memory.*own `mem-fraction-static` of 0.828/,
    ],
    ["Llama-3.1-70B", { ...ONE, tp: 4 }, /^$/],
    [
      "Llama-3.1-70B",
      { ...ONE, tp: 2, args: { "mem-fraction-static": 0.7 } },
      /error\[out-of-memory\].*take 65.\d GiB[^]*raise `mem-fraction-static`/,
    ],
    ["Llama-3.1-70B", { ...ONE, dp: 4 }, /error\[out-of-memory\]/],
    [
      "Llama-3.1-70B",
      { ...ONE, dp: 4, "dp-attention": true },
      /warning\[tight-memory\]/,
    ],
    ["Llama-3.1-70B", { ...ONE, tp: 2, args: { quantization: "fp8" } }, /^$/],
    [
      "Llama-3.1-70B",
      { ...ONE, args: { "cpu-offload-gb": 90 } },
      /warning\[fit-unknown\]/,
    ],
    ["DeepSeek-V4-Pro", { dp: 8 }, /error\[out-of-memory\]/],
    [
      "DeepSeek-V4-Pro",
      { dp: 32, args: { "mem-fraction-static": 0.88 } },
      /^$/,
    ],
  ])(
    "the weights of %s with %j on H100s give %s",
    (model, aggregated, said) => {
      const job = {
        engine: "sglang",
        allow: "idle-gpus",
        model: { name: "org/m", config: "../m.json" },
        aggregated,
      };
      const files = {
        ...jobFiles(job, { gpu: "h100-80gb" }),
        "recipes/m.json": JSON.stringify(MODELS[model]),
      };
      expect(messagesOf(files)).toMatch(said);
    },
  );

  test("with no router, only the one endpoint's address is the recipe's", () => {
    const plan = planOf({
      engine: "sglang",
      router: { kind: "none" },
      aggregated: { tp: 8 },
    });
    const hosts = plan.services.map(({ argv }: any) =>
      argv.filter((_: string, at: number) => argv[at - 1] === "--host"),
    );
    expect(hosts).toEqual([["127.0.0.1"], ["<node-1>"]]);
  });

  test("a switch that is off is left out, since it has no negative form", () => {
    const args = { "trust-remote-code": false, "of-my-build": false };
    const [{ argv }] = planOf({
      engine: "sglang",
      aggregated: { args },
    }).processes;
    expect(argv.join(" ")).not.toMatch(/trust|my-build/);
  });

  test.each([
    [undefined, "sglang.benchmark.serving"],
    ["0.5.11", "sglang.bench_serving"],
    ["1.0.1", "sglang.benchmark.server_traffic"],
  ])("the client of version %s is %s", (version, module) => {
    expect(
      planOf({ ...SGLANG, "engine-version": version }).benchmark.argv[2],
    ).toBe(module);
  });

  test("a project's own catalogue makes its version's slips errors", () => {
    const files = jobFiles({
      engine: "sglang",
      "engine-version": "0.9.1",
      aggregated: { args: { "my-own-flga": 1 } },
    });
    expect(messagesOf(files)).toContain("warning[unknown-flag]");
    const flags = { "my-own-flag": { kind: "integer" } };
    const own = {
      "recipes/sglang/0.9.1.json": JSON.stringify({
        format: 1,
        version: "0.9.1",
        flags,
      }),
    };
    expect(messagesOf({ ...files, ...own })).toContain(
      "did you mean `--my-own-flag`?",
    );
  });
});

describe("Dynamo", () => {
  test("its workers lose the server's flags, and start after etcd", () => {
    const plan = planOf(DYNAMO);
    expect(namesOf(plan)).toEqual([
      "etcd",
      "vllm-prefill-0",
      "vllm-decode-0",
      "dynamo-frontend",
    ]);
    const { argv, env, after } = serviceOf(plan, "vllm-prefill-0");
    expect(argv.slice(0, 7).join(" ")).toBe(
      "python3 -m dynamo.vllm --model /models/m --disaggregation-mode prefill",
    );
    expect(argv.join(" ")).not.toMatch(/--port|api-server|access-log/);
    expect(env).toMatchObject({
      DYN_SYSTEM_PORT: "8200",
      ETCD_ENDPOINTS: "http://<node-1>:2379",
    });
    expect(after).toEqual(["etcd"]);
  });

  test.each([
    [{ "router-version": "1.2.1" }, true],
    [{ "router-version": "1.3.1" }, false],
    [{ router: { kind: "dynamo", "request-plane": "nats" } }, true],
    [
      {
        "router-version": "1.2.1",
        router: { kind: "dynamo", "event-plane": "zmq" },
      },
      false,
    ],
  ])("with %j, NATS runs: %s", (keys, runs) => {
    expect(namesOf(planOf({ ...DYNAMO, ...keys })).includes("nats")).toBe(runs);
  });

  test("each replica must have every worker, of which each node of a hybrid engine is one", () => {
    const files = renderFiles(
      jobFiles({
        ...DYNAMO,
        prefill: { nodes: 2 },
        router: { kind: "dynamo", replicas: 4 },
      }),
    );
    const { entry } = JSON.parse(files.get("jobs/job/plan.json")!.text);
    expect(
      entry.readiness.map((call: string[]) => call.slice(1).join(" ")),
    ).toEqual(
      ["2>:8000", "0>:8000", "1>:8000", "2>:8001"].map(
        (end) => `2 1 org%2Fmodel <node-${end}`,
      ),
    );
  });
});

test.each([
  ["vllm", "dynamo"],
  ["vllm", "vllm-router"],
  ["sglang", "dynamo"],
  ["sglang", "sglang-router"],
])("%s behind %s: programs that share a node share no port", (engine, kind) => {
  const plan = planOf(
    {
      engine,
      router: {
        kind,
        replicas: 3,
        ...(kind === "dynamo" && { "kv-events": ["prefill", "decode"] }),
      },
      "share-nodes": true,
      prefill: { workers: 2, dp: 2 },
      decode: { workers: 4, ...ONE },
    },
    { "gpus-per-node": 8 },
  );
  const ports = plan.services.flatMap((s: any) =>
    s.ports.map((p: string) => p.split(":")[1]),
  );
  expect(plan.nodes).toBe(1);
  expect(ports.length).toBeGreaterThan(15);
  expect(new Set(ports).size).toBe(ports.length);
});

test.each([
  ["MooncakeConnector", "mooncake"],
  ["NixlConnector", undefined],
])("vllm-router is told that the roles use %s", (kv_connector, name) => {
  const role = {
    args: { "kv-transfer-config": { kv_connector, kv_role: "kv_both" } },
  };
  const plan = planOf({
    router: { kind: "vllm-router" },
    prefill: role,
    decode: role,
  });
  const { argv } = serviceOf(plan, "vllm-router");
  expect(flagsOf(argv)["kv-connector"]).toBe(name);
});

test("Docker passes on the shell's variables for SGLang and Dynamo, and not vLLM's", () => {
  const container = { runtime: "docker", image: "example/sglang:1" };
  const files = renderFiles(jobFiles({ ...SGLANG, ...DYNAMO, container }));
  const [, launcher] = [...files].find(([path]) => path.endsWith("job.slurm"))!;
  expect(launcher.text).toMatch(/SGLANG_\*.*DYN_\*/s);
  expect(launcher.text).not.toContain("VLLM_*");
});

test("a matrix switches the engine and the router, a version stays with its own, and diff says both", () => {
  const stack = {
    a: {},
    b: { "router.kind": "dynamo" },
    c: { engine: "sglang" },
  };
  const versions = { "router-version": "v0.9.0", "engine-version": "0.26" };
  const files = jobFiles({
    ...SPLIT,
    ...versions,
    matrix: { axes: { stack } },
  });
  expect(messagesOf(files)).toBe("");
  const plans = plansOf(files);
  expect(plans.map((p) => [p.engine, p.router.kind, p.router.version])).toEqual(
    [
      ["vllm", "llm-d", undefined],
      ["vllm", "dynamo", undefined],
      ["sglang", "sglang-router", undefined],
    ],
  );
  const changes = compareJob(
    "job",
    JSON.parse(JSON.stringify([plans[0], plans[2]])),
  );
  expect(changes).toContainEqual(
    expect.objectContaining({ subject: "engine", after: "sglang" }),
  );
  expect(changes).toContainEqual(
    expect.objectContaining({ subject: "kind", after: "sglang-router" }),
  );
});

describe("services", () => {
  const store = {
    command: ["store", "--on", "${services.store.host}"],
    ports: [7000],
    ready: { port: 7001 },
  };

  test("run where they are told, before the engines, which can name them", () => {
    const plan = planOf({
      prefill: {
        nodes: 2,
        args: { "tokenizer-revision": "at ${services.store.address}!" },
      },
      decode: { nodes: 1 },
      env: { CACHE: { expand: "${USER}@${services.cache.host}" } },
      services: {
        store,
        cache: { command: "sleep 9", where: "every-node" },
        near: { command: "x", where: "prefill" },
      },
    });
    expect(
      plan.services.slice(0, 6).map((s: any) => `${s.name}@${s.node}`),
    ).toEqual([
      "store@2",
      "cache-0@0",
      "cache-1@1",
      "cache-2@2",
      "near-0@0",
      "near-1@1",
    ]);
    expect(serviceOf(plan, "store").argv).toEqual([
      "store",
      "--on",
      "<node-2>",
    ]);
    const { argv, env, after } = serviceOf(plan, "vllm-prefill-1");
    expect(argv).toContain("at <node-2>:7000!");
    expect(env.CACHE).toBe("${USER}@<node-1>");
    expect(after).toEqual(["store"]);
  });

  test("diff shows a change of their variables and ports", () => {
    const plans = [store, { ...store, env: { LEVEL: "2" }, ports: [7002] }].map(
      (given) =>
        planOf({
          ...SPLIT,
          services: { store: given },
          timeouts: { ready: given.ports[0] + "s" },
        }),
    );
    const changes = compareJob("job", JSON.parse(JSON.stringify(plans)));
    expect(
      changes.filter(({ scope }) => scope === "store").map((c) => c.subject),
    ).toEqual(["ports", "env LEVEL"]);
  });
});

const sglangWith = (
  prefill: object,
  decode: object = {},
  rest: object = {},
) => ({
  engine: "sglang",
  prefill: { args: prefill },
  decode: { args: decode },
  ...rest,
});
const helper = (keys: object, name = "store") => ({
  ...SPLIT,
  services: { [name]: { command: "x", ...keys } },
});

test.each<[string, object]>([
  ["misspelt-flag", sglangWith({ "mem-fraction-statc": 0.8 })],
  [
    "unknown-flag",
    sglangWith(
      { "mem-fraction-statc": 0.8 },
      {},
      { "engine-version": "0.5.12" },
    ),
  ],
  [
    "unknown-flag",
    sglangWith(
      { "disable-radix-cache": "partly" },
      {},
      { "engine-version": "0.5-dev" },
    ),
  ],
  ["bad-flag-value", sglangWith({ "deepep-config.sms": 9 })],
  ["owned-flag", sglangWith({ "tensor-parallel-size": 4 })],
  ["owned-flag", sglangWith({ "enable-dp-attention": true })],
  [
    "prefill-decode-mismatch",
    sglangWith({ "page-size": 64 }, { "page-size": 32 }),
  ],
  [
    "prefill-decode-mismatch",
    sglangWith({ "disaggregation-transfer-backend": "nixl" }),
  ],
  ["prefill-decode-mismatch", { ...SGLANG, decode: { pp: 2 } }],
  ["prefill-decode-risk", sglangWith({ "kv-cache-dtype": "fp8_e4m3" })],
  ["workload-too-long", sglangWith({ "context-length": 1100 })],
  ["flag-conflict", sglangWith({ "enable-metrics": false })],
  ["flag-conflict", sglangWith({ "ep-size": 3 })],
  ["flag-conflict", { ...SGLANG, decode: { dp: 8, ...ONE } }],
  ["flag-conflict", sglangWith({ "moe-dp-size": 2 })],
  ["flag-conflict", sglangWith({ "attn-cp-size": 2 })],
  ["flag-conflict", sglangWith({ "skip-tokenizer-init": true })],
  [
    "flag-conflict",
    sglangWith(
      { "chunked-prefill-size": 128, "page-size": 64 },
      { "page-size": 64 },
    ),
  ],
  [
    "flag-conflict",
    { ...SGLANG, prefill: { pp: 2, args: { "speculative-algo": "EAGLE" } } },
  ],
  [
    "flag-conflict",
    {
      ...SGLANG,
      decode: { dp: 4, ...ONE, args: { "enable-dp-lm-head": true } },
    },
  ],
  ["bad-flag-value", sglangWith({ "context-length": "32K" })],
  [
    "unknown-flag-value",
    sglangWith({ "hicache-size": 1.5 }, {}, { "engine-version": "0.5-dev" }),
  ],
  ["workload-too-long", sglangWith({}, { "context-length": "1Ki" })],
  [
    "prefill-decode-mismatch",
    sglangWith({ dtype: "half" }, { dtype: "bfloat16" }),
  ],
  ["port-clash", { ...SGLANG, ports: { sglang: 25_013 } }],
  ["port-clash", { ...SGLANG, ports: { sglang: 25_004 } }],
  ["other-engine-setting", { ...SGLANG, "vllm-version": "0.26" }],
  [
    "conflicting-keys",
    { ...SPLIT, "vllm-version": "0.26", "engine-version": "0.27" },
  ],
  ["other-router-setting", { ...SPLIT, router: { replicas: 2 } }],
  [
    "misspelt-flag",
    { ...SPLIT, router: { kind: "vllm-router", args: { polcy: "random" } } },
  ],
  [
    "owned-flag",
    { ...SPLIT, router: { kind: "dynamo", args: { "http-port": 1 } } },
  ],
  ["owned-setting", { ...DYNAMO, env: { ETCD_ENDPOINTS: "x" } }],
  ["flag-conflict", { ...DYNAMO, decode: { args: { "api-server-count": 2 } } }],
  ["bad-value", { ...DYNAMO, ports: { vllm: 40_000 } }],
  ["port-clash", helper({ ready: { port: 9003 } })],
  ["unknown-name", helper({ where: "aggregated" })],
  ["unknown-name", helper({ env: { A: "${services.stor.host}" } })],
  ["unknown-name", helper({ env: { A: "${services.store.address}" } })],
  ["unknown-name", { ...SPLIT, env: { A: "${services.store.host}" } }],
  [
    "prefill-decode-mismatch",
    {
      ...SPLIT,
      router: { kind: "vllm-router", args: { "kv-connector": "mooncake" } },
    },
  ],
  ["duplicate-name", helper({}, "envoy")],
])("%s: %j", (code, job) => {
  expect(codesOf(job)).toEqual([code]);
});

test.each<[string, object]>([
  [
    "two names of one type",
    sglangWith({ dtype: "half" }, { dtype: "float16" }),
  ],
  [
    "weights of two types over one type of cache",
    sglangWith(
      { dtype: "half", "kv-cache-dtype": "fp8_e4m3" },
      { dtype: "bfloat16", "kv-cache-dtype": "fp8_e4m3" },
    ),
  ],
  [
    "two names of one type of cache",
    sglangWith({ "kv-cache-dtype": "bf16" }, { "kv-cache-dtype": "bfloat16" }),
  ],
  ["copies of the experts", sglangWith({ "moe-dp-size": 2, "ep-size": 2 })],
  [
    "tokens from Dynamo",
    sglangWith(
      { "skip-tokenizer-init": true },
      {},
      { router: { kind: "dynamo" } },
    ),
  ],
])("SGLang takes %s", (_, job) => {
  expect(codesOf(job)).toEqual([]);
});

test.each([
  ["0.5.16", "error"],
  ["0.5-dev", "warning"],
])(
  "what SGLang 0.5.16 refuses is, under %s, of the severity %s",
  (version, severity) => {
    const job = sglangWith(
      { "moe-dense-tp-size": 2 },
      {},
      { "engine-version": version },
    );
    expect(planFiles(jobFiles(job)).diagnostics).toMatchObject([
      { code: "flag-conflict", severity },
    ]);
  },
);

test.each([
  ["sglang", "llm-d", "use `dynamo` or `sglang-router`"],
  ["sglang", "none", "use `dynamo` or `sglang-router`"],
  ["vllm", "sglang-router", "use `llm-d`, `dynamo` or `vllm-router`"],
])(
  "%s behind %s is refused with the routers that work",
  (engine, kind, hint) => {
    expect(
      messagesOf(jobFiles({ ...SPLIT, engine, router: { kind } })),
    ).toContain(hint);
  },
);
