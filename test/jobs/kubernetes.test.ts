import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { renderedSnapshot } from "../../src/diff/snapshot.js";
import { summarize } from "../../src/diff/summary.js";
import { driftIn, flagsOf, planOf, plansOf } from "../support/jobs.js";
import { objectsOf, resolved, servingFiles } from "../support/kubernetes.js";
import { planFiles, renderFiles, type Files } from "../support/project.js";

const DENSE = { "enable-expert-parallel": false };
const ONE = { aggregated: DENSE };
const SPLIT = { prefill: DENSE, decode: DENSE };

function named(files: Files, kind: string, name: string) {
  return objectsOf(files).find(
    (object) => object.kind === kind && object.metadata.name === name,
  );
}

const templateOf = (job: object, component: string, kubernetes?: object) =>
  named(servingFiles(job, kubernetes), "Deployment", `job-${component}`).spec
    .template;

const selects = (selector: object, { metadata }: any) =>
  Object.entries(selector).every(([key, is]) => metadata.labels[key] === is);

test.each([
  ["/models/m", true],
  ["/models2/m", false],
])("the README says of %s that the volume holds it: %s", (path, holds) => {
  const allow = holds ? {} : { "no-model-volume": "the image holds it" };
  const files = servingFiles({ ...ONE, model: { name: "m", path }, allow });
  const readme = renderFiles(files).get("jobs/job/README.md")!.text;
  expect(readme.includes("which holds")).toBe(holds);
});

describe("a job that extends a measured one", () => {
  const files = {
    ...servingFiles({}),
    "recipes/clusters/slurm.yaml": { "gpus-per-node": 4 },
    "recipes/jobs/measured.yaml": {
      cluster: "slurm",
      model: { name: "org/model", path: "/models/m" },
      aggregated: { workers: 2, spread: true, args: { "max-num-seqs": 7 } },
      benchmark: { isl: 64, osl: 8, concurrency: [8] },
      slurm: { "time-limit": "2h" },
      network: { interface: "ib0" },
      "logs-dir": { expand: "${SCRATCH}/logs" },
      container: { runtime: "pyxis", image: "vllm/vllm-openai:v0.26.0" },
    },
    "recipes/jobs/job.yaml":
      "extends: measured.yaml\ncluster: c\nbenchmark: null\nserve: { replicas: 3 }",
  };

  test("has copies of the same engines, which drain", () => {
    const { spec } = named(files, "Deployment", "job-aggregated");
    const [engine] = spec.template.spec.containers;
    const measured = plansOf(files).find(({ name }) => name === "measured");
    // These keep apart the processes of one node.
    const { "data-parallel-rpc-port": _, ...flags } = flagsOf(
      measured.processes[0].argv,
    );
    expect(flagsOf(engine.args)).toEqual({
      ...flags,
      host: "0.0.0.0",
      "shutdown-timeout": "60",
    });
    expect(spec.replicas).toBe(6);
    expect(engine.resources.limits).toEqual({ "nvidia.com/gpu": "2" });
    expect(engine.env).toContainEqual({
      name: "GLOO_SOCKET_IFNAME",
      value: "eth0",
    });
  });

  test("lists each setting that differs from the measured job", () => {
    const drift = (text: string) =>
      driftIn(
        renderFiles({
          ...files,
          "recipes/jobs/job.yaml": `${files["recipes/jobs/job.yaml"]}\n${text}`,
        }).get("jobs/job/README.md")!.text,
      );
    const drain = "aggregated: `--shutdown-timeout` | not set | `60`";
    expect(drift("")).toEqual([drain]);
    expect(
      drift(`container: { image: vllm/vllm-openai:v0.25.0 }
env: { A: b }
aggregated: { args: { max-num-seqs: null, enforce-eager: true } }`),
    ).toEqual([
      "`image` | `vllm/vllm-openai:v0.26.0` | `vllm/vllm-openai:v0.25.0`",
      "aggregated: `--max-num-seqs` | `7` | not set",
      "aggregated: `--enforce-eager` | not set | set",
      drain,
      "aggregated: `env A` | not set | `b`",
    ]);
  });

  test("on Slurm too, from the job that `serve.from` names", () => {
    const from = (name: string) => ({
      ...files,
      "recipes/jobs/job.yaml": `extends: measured.yaml\nbenchmark: null\nserve: { from: ${name} }`,
      "recipes/jobs/sweep.yaml":
        "extends: measured.yaml\nmatrix: { axes: { seqs: { few: { aggregated.args.max-num-seqs: 2 } } } }",
    });
    const readme = renderFiles(from("sweep-few")).get("jobs/job/README.md")!;
    expect(driftIn(readme.text)).toEqual([
      "aggregated: `--max-num-seqs` | `2` | `7`",
    ]);
    expect(planFiles(from("sweep")).diagnostics).toContainEqual(
      expect.objectContaining({
        hint: "name one job of a matrix, such as `sweep-few`",
      }),
    );
  });

  test("says which keys it left out", () => {
    expect(renderFiles(files).get("jobs/job/README.md")!.text).toContain(
      "**Left out:** `slurm`, `logs-dir`, `network`, `container.runtime` and `aggregated.spread`",
    );
  });
});

test("`serve.replicas` copies the engines on Slurm too", () => {
  const serving = (replicas: number) =>
    planOf({
      benchmark: undefined,
      serve: { replicas },
      aggregated: { workers: 2 },
    });
  expect(serving(1)).toMatchObject({ nodes: 1, roles: [{ dp: 2 }] });
  expect(serving(3)).toMatchObject({
    nodes: 3,
    roles: [{ workers: 6, dp: 2 }],
  });
});

test.each<[string, string, object, object?]>([
  ["not-on-kubernetes", "`slurm`", { slurm: { partition: "a" } }],
  ["not-on-kubernetes", "`router.listen`", { router: { listen: "0.0.0.0" } }],
  ["not-on-kubernetes", "`container.mounts`", { container: { mounts: "/a" } }],
  ["not-on-kubernetes", "`services`", { services: { a: { command: ["a"] } } }],
  ["not-on-kubernetes", "`eval`", { serve: undefined, eval: {} }],
  ["not-on-kubernetes", "fill in `TMP`", { env: { A: { expand: "${TMP}" } } }],
  [
    "not-on-kubernetes",
    "a default",
    { env: { A: { expand: "a${MY_KEY:-}" } } },
  ],
  ["bad-router", "operator", { router: { kind: "dynamo" } }],
  ["owned-setting", "POD_IP", { env: { POD_IP: "1" } }],
  [
    "owned-setting",
    "NVIDIA_VISIBLE",
    { env: { NVIDIA_VISIBLE_DEVICES: "all" } },
  ],
  ["owned-setting", "pool-name", { router: { "epp-args": ["--pool-name=a"] } }],
  ["bad-value", "cannot pull", { container: { image: "nvcr.io#a/b:1" } }],
  ["bad-value", "cannot pull", { container: { image: "engine.sqsh" } }],
  ["missing-key", "container.image", { container: null }],
  ["missing-key", "image of epp", { "router-version": "main" }],
  ["bad-value", "label's value", {}, { "node-selector": { a: "org/model" } }],
  ["bad-value", "namespace", {}, { namespace: "LLM" }],
  ["bad-value", "resource", {}, { "rdma-resource": "ib" }],
  ["no-rdma", "2 pods", { aggregated: { tp: 8 } }, { "rdma-resource": null }],
  [
    "no-rdma",
    "KV cache",
    { aggregated: undefined, ...SPLIT },
    { "rdma-resource": null },
  ],
  ["no-model-volume", "holds", { model: { name: "m", path: "/models/../m" } }],
  ["no-model-volume", "holds", { model: { name: "m", path: "/models2/m" } }],
  [
    "no-model-volume",
    "each of 2 pods",
    { model: { name: "m" }, serve: { replicas: 2 } },
    { "model-volume": null },
  ],
  [
    "no-model-volume",
    "each of 2 pods",
    { model: { name: "m" }, serve: { replicas: 2 }, env: { HF_HOME: "/tmp" } },
  ],
])("%s: %s", (code, words, job, kubernetes) => {
  const files = servingFiles({ ...ONE, ...job }, kubernetes);
  expect(planFiles(files).diagnostics).toContainEqual(
    expect.objectContaining({
      code,
      severity: "error",
      message: expect.stringContaining(words),
    }),
  );
});

test("a job of a Slurm cluster cannot choose Kubernetes", () => {
  expect(() => planOf({ ...ONE, kubernetes: {} })).toThrow(
    "`c` is no Kubernetes cluster",
  );
});

test("downloads go to the volume, which is otherwise read-only", () => {
  const engineOf = (job: object) =>
    templateOf({ ...ONE, ...job }, "aggregated").spec.containers[0];
  const downloading = engineOf({ model: { name: "org/model" } });
  expect(downloading.env).toContainEqual({ name: "HF_HOME", value: "/models" });
  expect(downloading.volumeMounts[1].readOnly).toBe(false);
  expect(engineOf({}).volumeMounts[1].readOnly).toBe(true);
});

test("a secret is a reference, in a variable or inside a text", () => {
  const env = {
    HF_TOKEN: { expand: "${HF_TOKEN}" },
    OTHER_KEY: { expand: "${OTHER_KEY:-}" },
    HEADER: { expand: "$$ ${HF_TOKEN}$" },
  };
  const [engine] = templateOf({ ...ONE, env }, "aggregated", {
    "secret-name": "hub",
  }).spec.containers;
  const given = resolved(engine, ({ secretKeyRef }) =>
    JSON.stringify(secretKeyRef),
  );
  const token = '{"name":"hub","key":"HF_TOKEN"}';
  expect(given.env).toMatchObject({
    HF_TOKEN: token,
    OTHER_KEY: '{"name":"hub","key":"OTHER_KEY","optional":true}',
    HEADER: `$$ ${token}$`,
  });
});

test.each(["vllm", "sglang"])(
  "%s with no router may ask for an API key",
  (engine) => {
    const job = {
      engine,
      router: { kind: "none" },
      aggregated: { ...DENSE, args: { "api-key": { expand: "${CHAT_KEY}" } } },
    };
    expect(planFiles(servingFiles(job)).diagnostics).toEqual([]);
    const [container] = templateOf(job, "aggregated").spec.containers;
    const { argv } = resolved(container, (from) => from.secretKeyRef?.key);
    expect(flagsOf(argv)["api-key"]).toBe("CHAT_KEY");
  },
);

test("users' text reaches the engine as it was typed", () => {
  const pieces = [
    ..."$$()'\"\n: #\\é".split(""),
    "$(POD_IP)",
    "$(PYTHONUNBUFFERED)",
  ];
  const text = fc
    .array(fc.constantFrom(...pieces))
    .map((a) => `a${a.join("")}`);
  fc.assert(
    fc.property(text, (typed) => {
      const job = {
        engine: "sglang",
        aggregated: { dp: 2 },
        model: { name: typed.replaceAll(":", ""), path: "/models/m" },
        env: { NOTE: typed },
      };
      const [engine] = templateOf(job, "aggregated").spec.containers;
      const { argv, env } = resolved(engine, () => "10.0.0.1");
      expect(env).toMatchObject({ NOTE: typed, POD_IP: "10.0.0.1" });
      expect(flagsOf(argv)["served-model-name"]).toBe(job.model.name);
    }),
    { seed: 1, numRuns: 60 },
  );
});

test("jobs whose names look alike share no object", () => {
  const names = ["a", "A.b", "a_b", "a-b", "a-aggregated", "7", "_"];
  const long = ["x", "y"].map((end) => "n".repeat(150) + end);
  const files = servingFiles({ aggregated: { tp: 8, ...DENSE } });
  for (const name of [...names, ...long])
    files[`recipes/jobs/${name}.yaml`] = "extends: job.yaml";
  const all = objectsOf(files).map(
    // A LeaderWorkerSet makes a Service of its name.
    ({ kind, metadata }) =>
      `${kind.replace("LeaderWorkerSet", "Service")} ${metadata.name}`,
  );
  expect(new Set(all).size).toBe(all.length);
  for (const entry of all) expect(entry).toMatch(/ [a-z][a-z\d-]{0,46}$/);
});

describe("an engine that spans nodes", () => {
  function groupOf(job: object) {
    const files = servingFiles(job);
    const { spec } = named(files, "LeaderWorkerSet", "job-aggregated");
    const { leaderTemplate, workerTemplate, size } = spec.leaderWorkerTemplate;
    const argvOf = ({ spec: pod }: any, index: string) =>
      resolved(pod.containers[0], () => "own", {
        LWS_LEADER_ADDRESS: "leader",
        LWS_WORKER_INDEX: index,
      }).argv;
    return {
      size,
      templates: [leaderTemplate, workerTemplate],
      service: named(files, "Service", "job").spec,
      leader: argvOf(leaderTemplate, "0"),
      follower: argvOf(workerTemplate, "3"),
    };
  }

  test.each([
    ["vllm", "master-addr", ""],
    ["sglang", "dist-init-addr", ":25000"],
  ])("%s: followers join, and take no requests", (engine, flag, port) => {
    const { size, leader, follower, service, templates } = groupOf({
      engine,
      router: { kind: "none" },
      aggregated: { tp: 16, ...DENSE },
    });
    expect([size, flagsOf(leader), flagsOf(follower)]).toMatchObject([
      4,
      { [flag]: `own${port}`, "node-rank": "0", nnodes: "4" },
      { [flag]: `leader${port}`, "node-rank": "3", nnodes: "4" },
    ]);
    expect(service.type).toBe("ClusterIP");
    expect(templates.map((t) => selects(service.selector, t))).toEqual([
      true,
      false,
    ]);
  });

  test("with expert parallel, each pod serves its own ranks", () => {
    const { leader, follower, templates } = groupOf({
      aggregated: { nodes: 4 },
    });
    expect(flagsOf(leader)["data-parallel-start-rank"]).toBe("0");
    expect(follower[2]).toContain(
      'exec "$@" --data-parallel-start-rank $((LWS_WORKER_INDEX * 4))',
    );
    expect(templates[1].metadata).toEqual(templates[0].metadata);
  });
});

test("llm-d finds prefill and decode's sidecar on one port, and reads no file of endpoints", () => {
  const job = { ...SPLIT, ports: { sidecar: 8100 } };
  const [prefill, decode, router] = ["prefill", "decode", "router"].map(
    (component) => templateOf(job, component).spec,
  );
  expect(flagsOf(prefill.containers[0].args).port).toBe("8100");
  expect(decode.initContainers[0].args).toContain("--port=8100");
  expect(router.containers[1].args).toContain("--endpoint-target-ports=8100");
  const { data } = named(servingFiles(job), "ConfigMap", "job-router");
  expect(data["epp-config.yaml"]).not.toContain("discovery");
});

test.each<[string, object, string]>([
  [
    "a flag",
    { decode: { ...DENSE, args: { seed: 1 } } },
    "restarts `Deployment/job-decode`.",
  ],
  [
    "a ConfigMap",
    { featureGates: ["flowControl"] },
    "restarts `Deployment/job-router`.",
  ],
  [
    "the count",
    { prefill: { ...DENSE, workers: 2 } },
    "restarts nothing; scales `Deployment/job-prefill` from 1 to 2.",
  ],
  [
    "a kind",
    { decode: { ...DENSE, tp: 8 } },
    "restarts nothing; creates `LeaderWorkerSet/job-decode`; leaves `Deployment/job-decode` for you to delete.",
  ],
])("`diff` says what a change of %s does", (_, change, said) => {
  const side = (job: object) =>
    renderedSnapshot(renderFiles(servingFiles(job)));
  const { markdown } = summarize([side(SPLIT), side({ ...SPLIT, ...change })]);
  expect(markdown).toContain(`### On Kubernetes\n\n- \`job\`: ${said}`);
});

const codesOf = (job: object, kubernetes?: object) =>
  planFiles(servingFiles({ ...ONE, ...job }, kubernetes)).diagnostics.map(
    ({ code }) => code,
  );

test.each([
  ["SGLANG_SIMULATE_ACC_LEN", "3", true],
  ["SGLANG_SIMULATE_ACC_LEN", "-1", false],
  ["SGLANG_SIMULATE_UNIFORM_EXPERTS", "1", true],
  ["SGLANG_SIMULATE_ROUND_ROBIN_EXPERTS", "false", false],
])("serving with %s=%s is simulated: %s", (name, value, is) => {
  const codes = codesOf({ engine: "sglang", env: { [name]: value } });
  expect(codes.includes("simulated-answers")).toBe(is);
});

const withArgs = (args: object) => ({ aggregated: { ...DENSE, args } });

test.each([
  [withArgs({ tokenizer: "/shared/tok" }), true],
  [withArgs({ "lora-modules": ["a=/shared/a"] }), true],
  [withArgs({ "speculative-config": { model: "/shared/eagle" } }), true],
  [withArgs({ tokenizer: "/models/tok", "root-path": "/llm" }), false],
  [withArgs({ "chat-template": "/vllm-workspace/examples/t.jinja" }), false],
  [{ model: { name: "m", path: "./m" } }, true],
  [
    {
      ...withArgs({ "download-dir": "/scratch" }),
      model: { name: "m" },
      serve: { replicas: 2 },
    },
    true,
  ],
])("%j names what no pod has: %s", (job, is) => {
  expect(codesOf(job).includes("no-model-volume")).toBe(is);
});

test("a pod asks for its GPU's vendor's resource", () => {
  const { spec } = templateOf({ ...ONE, gpu: "mi300x" }, "aggregated");
  expect(spec.containers[0].resources.limits).toEqual({ "amd.com/gpu": "1" });
  expect(spec.tolerations[0].key).toBe("amd.com/gpu");
});

test.each([
  [{}, ["open-service"]],
  [withArgs({ "api-key": { expand: "${API_KEY}" } }), []],
  [{ env: { VLLM_API_KEY: { expand: "${API_KEY}" } } }, []],
  [{ env: { VLLM_API_KEY: { expand: "${API_KEY:-}" } } }, ["open-service"]],
])("a load balancer before %j gets %j", (job, codes) => {
  const router = { kind: "vllm-router" };
  expect(codesOf({ router, ...job }, { expose: "load-balancer" })).toEqual(
    codes,
  );
});

test("`diff` names no node or address where only the replicas change", () => {
  const side = (replicas: number) =>
    renderedSnapshot(
      renderFiles(servingFiles({ ...SPLIT, serve: { replicas } })),
    );
  const { markdown } = summarize([side(3), side(4)]);
  expect(markdown).toContain("decode: workers 3 → 4");
  expect(markdown).not.toMatch(/<node|coordinator|: node /);
});

test("SGLang's pods behind a router are not told to drop their API key", () => {
  const key = withArgs({ "api-key": { expand: "${API_KEY}" } });
  const job = { engine: "sglang", router: { kind: "sglang-router" }, ...key };
  expect(codesOf(job)).toEqual([]);
});
