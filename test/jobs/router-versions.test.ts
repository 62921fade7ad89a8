// What `router-version` decides. The real programs of each release start with what is expected here.
import { expect, test } from "vitest";
import { parse } from "yaml";
import { storedPlan } from "../../src/jobs/render/plan-json.js";
import { messagesOf, planFiles, renderFiles } from "../support/project.js";

const FILE = { pluginRef: "file-discovery" };
const EVENTS = { "kv-events-config": { enable_kv_cache_events: true } };

function project(version: string, job: object = {}) {
  return {
    "recipes/clusters/four.yaml": "gpus-per-node: 4",
    "recipes/jobs/job.yaml": {
      cluster: "four",
      model: { name: "org/model" },
      prefill: { nodes: 1 },
      decode: { nodes: 1 },
      serve: {},
      "router-version": version,
      ...job,
    },
  };
}

function routerOf(version: string, job?: object) {
  const { diagnostics, jobs } = planFiles(project(version, job));
  expect(diagnostics).toEqual([]);
  const { router, services } = storedPlan(jobs[0]!);
  return {
    ...router,
    sidecar: services.find((s) => s.argv[0] === "pd-sidecar"),
  };
}

function routed(parameters: object, ...more: object[]) {
  const roles = ["prefill", "decode"];
  return {
    plugins: [
      { name: "always", type: "always-disagg-pd-decider" },
      { type: "disagg-profile-handler", parameters },
      ...roles.map((role) => ({ type: `${role}-filter` })),
      ...more,
    ],
    schedulingProfiles: roles.map((name) => ({
      name,
      plugins: [{ pluginRef: `${name}-filter` }],
    })),
  };
}
const adding = (...plugins: object[]) =>
  routed({ deciders: { prefill: "always" } }, ...plugins);

test.each([
  ["v0.8.0", "--vllm-port", "--secure-proxy", "v1alpha1"],
  ["v0.9.0", "--vllm-port", "--secure-proxy", "v1alpha1"],
  ["0.10", "--model-server-port", "--secure-proxy", "v1alpha1"],
  ["v0.11.0", "--model-server-port", "--secure-proxy", "v1alpha1"],
  ["v1.0.0", "--model-server-port", "--secure-serving", "v1"],
  ["v1.2.0-rc.1", "--model-server-port", "--secure-serving", "v1"],
  ["main", "--model-server-port", "--secure-serving", "v1"],
])("%s gets %s, %s and %s", (version, engineFlag, tlsFlag, format) => {
  const { eppConfig, sidecar } = routerOf(version);
  expect(sidecar?.argv).toContain(`${engineFlag}=8200`);
  expect(sidecar?.argv.slice(3)).toEqual([
    "--kv-connector=nixlv2",
    `${tlsFlag}=false`,
  ]);
  expect(eppConfig.apiVersion).toBe(`llm-d.ai/${format}`);
  expect(eppConfig.dataLayer).toEqual({
    discovery: format === "v1" ? { endpoints: FILE } : FILE,
  });
});

test.each([null, {}, FILE, { endpoints: FILE }])(
  "v1.0.0 finds the endpoints file with the discovery %j",
  (discovery) => {
    const { eppConfig } = routerOf("v1.0.0", { dataLayer: { discovery } });
    expect(eppConfig.dataLayer).toEqual({ discovery: { endpoints: FILE } });
  },
);

test.each([
  { apiVersion: "llm-d.ai/v1alpha1" },
  { dataLayer: { crossReplicaSyncInterval: "1s" } },
])("v1.0.0 keeps the older format for %j", (job) => {
  expect(routerOf("v1.0.0", job).eppConfig.apiVersion).toBe(
    "llm-d.ai/v1alpha1",
  );
});

test("only v1.0.0's default plugins widen the saturation filter", () => {
  const widens = (version: string, job?: object) =>
    routerOf(version, job).eppConfig.plugins?.some(
      ({ type }) => type === "utilization-detector",
    );
  expect(widens("v1.0.0")).toBe(true);
  expect(widens("v1.0.0", adding())).toBe(false);
  expect(widens("v0.10.0")).toBe(false);
});

test.each([
  ["v0.9.0", "x-prefiller-host-port"],
  ["v0.10.0", "x-kv-cache-source-host-port"],
  ["v1.0.0", "x-prefiller-host-port"],
  ["v1.0.0", "x-llm-d-prefiller-host-port"],
])("with %s, Envoy drops a client's %s", (version, remove) => {
  const [, file] = [...renderFiles(project(version))].find(([path]) =>
    path.endsWith("/envoy.yaml"),
  )!;
  const [listener] = parse(file.text).static_resources.listeners;
  const [first] =
    listener.filter_chains[0].filters[0].typed_config.http_filters;
  expect(first.typed_config.mutations.request_mutations).toContainEqual({
    remove,
  });
});

// The releases that take each job.
test.each<[string, string, object]>([
  [
    "a flat parameter",
    "v0.9.0 v0.10.0",
    routed({ deciderPluginName: "always" }),
  ],
  ["prefill first", "v0.10.0 v1.0.0", routed({ stageOrder: "prefill" })],
  [
    "prefill first, and a decider",
    "",
    routed({ stageOrder: "prefill-first", deciders: { prefill: "always" } }),
  ],
  [
    "a type that is gone",
    "v0.9.0 v0.10.0",
    adding({ type: "disagg-headers-handler" }),
  ],
  ["a new type", "v1.0.0", adding({ type: "sglanghttp-parser" })],
  [
    "a type that became experimental",
    "v0.9.0",
    adding({ type: "agent-identity" }),
  ],
  [
    "a type that left the experiments",
    "v1.0.0",
    adding({
      type: "priority-holdback-policy",
      parameters: { minCeiling: 0.5 },
    }),
  ],
  [
    "a scorer without its producer",
    "v1.0.0",
    adding({ type: "token-load-scorer" }),
  ],
  [
    "a precise cache without a tokenizer",
    "v0.9.0 v0.10.0",
    {
      ...adding({ type: "precise-prefix-cache-producer" }),
      prefill: { nodes: 1, args: EVENTS },
      decode: { nodes: 1, args: EVENTS },
    },
  ],
  [
    "a parameter that is gone",
    "v0.10.0",
    adding({ type: "inflight-load-producer", parameters: { outputRatio: 1 } }),
  ],
  [
    "the oldest format",
    "v0.9.0 v0.10.0",
    { apiVersion: "inference.networking.x-k8s.io/v1alpha1" },
  ],
  ["the newest format", "v1.0.0", { apiVersion: "llm-d.ai/v1" }],
  [
    "a top-level parser",
    "v0.9.0 v0.10.0",
    { parser: { pluginRef: "openai-parser" } },
  ],
  [
    "nested discovery",
    "v1.0.0",
    { dataLayer: { discovery: { endpoints: FILE } } },
  ],
  [
    "a gate with a value",
    "v0.10.0 v1.0.0",
    { featureGates: ["flowControl=0"] },
  ],
  [
    "eviction",
    "v0.10.0 v1.0.0",
    { featureGates: ["flowControl"], flowControl: { enableEviction: true } },
  ],
])("%s passes with: %s", (_, releases, job) => {
  const passing = ["v0.9.0", "v0.10.0", "v1.0.0"].filter(
    (version) => messagesOf(project(version, job)) === "",
  );
  expect(passing.join(" ")).toBe(releases);
});
