// `import srt-slurm --router`, and SGLang's recipes.
import { expect, test } from "vitest";
import { flagsOf } from "../support/jobs.js";
import { imported, tryImport } from "./import-support.js";

function source(
  type: string,
  prefill: object,
  backend: object = {},
  rest: object = {},
) {
  return {
    model: { path: "example/tiny", container: "example/image:1" },
    resources: { prefill_workers: 2, decode_workers: 1 },
    backend: { type, [`${type}_config`]: { prefill, decode: {} }, ...backend },
    benchmark: { type: "sa-bench", isl: 1024, osl: 128, concurrencies: "4" },
    ...rest,
  };
}

const kept = (recipe: object) => imported(recipe, {}, "keep");
const serviceOf = (plan: any, name: string) =>
  plan.services.find((service: any) => service.name === name);

test.each([
  [
    {
      "tensor-parallel-size": 8,
      "data-parallel-size": 8,
      "expert-parallel-size": 8,
      "enable-dp-attention": true,
    },
    "8 8 8 true",
    8,
  ],
  [
    { tp_size: 8, dp_size: 2, ep_size: 4, enable_dp_attention: true },
    "8 2 4 true",
    8,
  ],
  [{ tp: 4, dp: 4, "enable-dp-attention": true }, "4 4 - true", 4],
  [{ "tp-size": 2, "dp-size": 2, "ep-size": 2 }, "2 2 2 -", 4],
  [
    { "tp-size": 4, "dp-size": 1, "ep-size": 1, "enable-dp-attention": true },
    "4 - - -",
    4,
  ],
])("SGLang's sizes %j come out as they went in", (args, sizes, gpus) => {
  const { argv, plan } = imported(source("sglang", args));
  const flags = flagsOf(argv);
  const names = ["tp-size", "dp-size", "ep-size", "enable-dp-attention"];
  expect(names.map((name) => flags[name] ?? "-").join(" ")).toBe(sizes);
  expect(plan.roles[0].gpus).toBe(2 * gpus);
  expect([plan.engine, plan.router.kind]).toEqual(["sglang", "dynamo"]);
});

test("SGLang's flags stay as typed, less those of the plan, and a cut prompt has a note", () => {
  const args = {
    "speculative-algo": "EAGLE",
    "page-sizes": 2,
    "context-length": 600,
    "model-path": "/model/",
    "disaggregation-bootstrap-port": 1,
  };
  const { argv, notes } = imported(source("sglang", args));
  expect(flagsOf(argv)).toMatchObject({
    "speculative-algo": "EAGLE",
    "page-sizes": "2",
    "model-path": "example/tiny",
  });
  expect(notes).toContain("`disaggregation-bootstrap-port`: dropped");
  expect(notes).toContain("cut from 1024 to 599, since `context-length`");
});

test("data parallel that can only be attention's is told from the role's nodes", () => {
  const resources = { prefill_nodes: 2, prefill_workers: 2, decode_workers: 1 };
  const { argv, notes } = imported(
    source("sglang", { "tp-size": 4, "dp-size": 4 }, {}, { resources }),
  );
  expect(flagsOf(argv)).toMatchObject({
    "tp-size": "4",
    "enable-dp-attention": true,
  });
  expect(notes).toContain("`dp-attention`: turned on");
});

test.each([
  ["sglang", "lmsysorg/sglang:v0.5.16", "max-running-request"],
  ["vllm", "vllm/vllm-openai:v0.26.0", "max-num-seq"],
])(
  "a name that %s would complete is written in full",
  (engine, container, name) => {
    const model = { path: "example/tiny", container };
    const { argv, notes } = kept(source(engine, { [name]: 8 }, {}, { model }));
    expect(flagsOf(argv)[`${name}s`]).toBe("8");
    expect(notes).toContain(`\`${name}\`: written in full`);
  },
);

test.each(
  ["128x256", "128,256", "128 256", [128, "256"]].map((form) => [form]),
)("the sweep %j has two points", (concurrencies) => {
  const benchmark = { isl: 8, osl: 8, concurrencies };
  const { text } = imported(source("sglang", {}, {}, { benchmark }));
  expect(text).toContain("concurrency: [128, 256]");
});

test("what worked only under srt-slurm or its Dynamo has a note", () => {
  const env = { METRICS: "http://localhost:8000/metrics" };
  const { argv, notes } = imported(
    source(
      "sglang",
      { "skip-tokenizer-init": true },
      { decode_environment: { CACHE: "/configs/cache" } },
      { benchmark: { type: "custom", command: "true", env } },
    ),
    {},
    "sglang-router",
  );
  expect(argv).not.toContain("--skip-tokenizer-init");
  expect(notes).toContain("`skip-tokenizer-init`: dropped");
  expect(notes).toContain("`CACHE`: kept, but it names a folder");
  expect(notes).toContain("`METRICS`: kept, but the job has ports of its own");
});

test("the defaults that the source lacks are named", () => {
  const environment = { UCX_TLS: "tcp" };
  const { notes } = kept(
    source("vllm", { "data-parallel-size": 8 }, {}, { environment }),
  );
  expect(notes).toContain("`NVSHMEM_SYMMETRIC_SIZE`: given rigsmith's default");
  expect(notes).not.toContain("UCX_TLS");
  expect(kept(source("sglang", {})).notes).toContain(
    "`enable-metrics`: turned on",
  );
});

test("of a file of variants, the base is imported and the others are named", () => {
  const { notes } = kept({
    base: source("sglang", {}),
    zip_override_wide: { resources: { decode_workers: [2, 4] } },
  });
  expect(notes).toContain("`zip_override_wide`: dropped, since only `base`");
});

test("the stand-in benchmark's prompt is not cut in silence", () => {
  const { notes } = imported(
    source("vllm", { "max-model-len": 600 }, {}, { benchmark: undefined }),
  );
  expect(notes).toContain("cut from 1024 to 599");
});

test("Dynamo's settings carry over", () => {
  const { plan, argv, processes, notes } = kept(
    source(
      "vllm",
      {
        "tensor-parallel-size": 2,
        "dyn-tool-call-parser": "kimi_k2",
        "api-server-count": 2,
      },
      {
        kv_events_config: { prefill: true },
        prefill_environment: { DYN_REQUEST_PLANE: "nats", DYN_LOG: "debug" },
      },
      {
        dynamo: { wheel: "1.3.0.dev7", install: true },
        infra: { nats_max_payload_mb: 32, etcd_nats_dedicated_node: true },
        frontend: {
          nginx_session_affinity: true,
          nginx_session_affinity_header: "X-Chat",
          args: {
            "router-mode": "kv",
            "router-reset-states": true,
            "active-decode-blocks-threshold": "None",
          },
          env: { DYN_TOKENIZER: "fastokens" },
        },
      },
    ),
  );
  expect(plan.router).toMatchObject({
    kind: "dynamo",
    version: "1.3.0.dev7",
    replicas: 2,
    affinityHeader: "X-Chat",
    requestPlane: "nats",
    natsMaxPayloadMb: 32,
  });
  const frontend = serviceOf(plan, "dynamo-frontend-1");
  expect(frontend.argv.join(" ")).toContain(
    "--router-mode kv --router-reset-states --active-decode-blocks-threshold None",
  );
  expect(frontend.env.DYN_TOKENIZER).toBe("fastokens");
  expect(argv).toContain("--dyn-tool-call-parser");
  expect(processes[0]!.env.DYN_LOG).toBe("debug");
  expect(processes.map((p) => /tcp:[^"]+/.exec(p.argv.join())?.[0])).toEqual([
    "tcp://*:7500",
    "tcp://*:7502",
    undefined,
  ]);
  for (const name of [
    "`api-server-count`",
    "etcd_nats_dedicated_node",
    "Dynamo 1.3.0.dev7",
    "Envoy",
  ])
    expect(notes).toContain(name);
});

test("Mooncake's master becomes a service, which the store's file names", () => {
  const mooncake_kv_store = {
    master_extra_args: ["--rpc_port", "1", "--eviction_ratio=0.1", "-port=2"],
    env: { MC_TE_METRIC: "0" },
    store_config: { protocol: "rdma" },
  };
  const { plan, processes, text } = kept(
    source("vllm", {}, { mooncake_kv_store }),
  );
  expect(serviceOf(plan, "mooncake").argv.slice(1)).toEqual([
    "--rpc_port=50051",
    "--metrics_port=9013",
    "--eviction_ratio=0.1",
  ]);
  expect(processes[0]!.env).toMatchObject({
    MC_TE_METRIC: "0",
    MOONCAKE_MASTER: "<node-1>:50051",
    MOONCAKE_CONFIG_PATH: "services/mooncake.json",
  });
  expect(text).toContain(
    'master_server_address: "${services.mooncake.address}"',
  );
});

test.each([
  ["vllm", "dynamo", undefined, "llm-d"],
  ["vllm", "dynamo", "vllm-router", "vllm-router"],
  ["vllm", "vllm", "keep", "vllm-router"],
  ["vllm", "vllm", "dynamo", "dynamo"],
  ["sglang", "sglang", undefined, "sglang-router"],
  ["sglang", "sglang_router", "keep", "sglang-router"],
  ["sglang", "dynamo", "sglang-router", "sglang-router"],
])(
  "%s behind `%s`, with --router %s, gets %s",
  (engine, type, router, kind) => {
    const frontend = { type, env: { OF_FRONT_END: "1" } };
    const { plan, notes } = imported(
      source(engine, {}, {}, { frontend }),
      {},
      router,
    );
    expect(plan.router.kind).toBe(kind);
    const isCarried = JSON.stringify(plan).includes("OF_FRONT_END");
    expect(isCarried).toBe(!/`frontend(\.env)?`[^:]*: dropped/.test(notes));
  },
);

test.each([
  ["trtllm", "keep", "TensorRT-LLM"],
  ["sglang", "llm-d", "no router `llm-d` for the engine `sglang`"],
])("%s with --router %s is refused", (engine, router, words) => {
  const { refusals, written } = tryImport(source(engine, {}), {}, router);
  expect(refusals).toMatchObject([{ message: expect.stringContaining(words) }]);
  expect(written).toEqual([]);
});

test("a front end that cannot be kept is refused where the source names it", () => {
  const text = "roles: {agg: {workers: 1}}\nfrontend:\n  type: sglang\n";
  const { refusals } = tryImport(text, {}, "keep");
  expect(JSON.stringify(refusals)).toContain('"line":3');
  expect(refusals[0]!.message).toContain("no router `sglang-router`");
});

test.each([
  [{ "dp-size": 2, "enable-dp-attention": true }, "2 true -"],
  [{ "attn-dp-size": 2 }, "- - 2"],
])("a build without a number keeps the spelling %j", (args, sizes) => {
  for (const container of ["example/image:1", "lmsysorg/sglang:dev"]) {
    const model = { path: "example/tiny", container };
    const recipe = source("sglang", { "tp-size": 4, ...args }, {}, { model });
    const flags = flagsOf(imported(recipe).argv);
    const names = ["dp-size", "enable-dp-attention", "attn-dp-size"];
    expect(names.map((name) => flags[name] ?? "-").join(" ")).toBe(sizes);
  }
});
