import type { EngineProcess } from "../../engines/engine.js";
import type { Json } from "../../formats/json.js";
import {
  commandsOf,
  onePort,
  soleService,
  type Command,
  type Port,
  type Service,
} from "../../services/service.js";
import { variablesOf } from "../../services/variable.js";
import {
  concat,
  nodeAddress,
  portWord,
  wordText,
  type FlagWords,
} from "../../services/word.js";
import { ENVOY_WORDS, circuitBreakerFor } from "../envoy.js";
import type { Backends, FrontEndPlan } from "../frontend.js";
import { listeningOn, sharedAddress } from "../listening.js";
import { envoyConfig } from "./envoy-config.js";
import { planEppConfig } from "./epp-config.js";
import { routerRelease } from "./release.js";
import { isAggregated, type EppConfig, type LlmDJob } from "./schema.js";

// It only labels logs and metrics. This is the name under which InferenceX's tools know the pool.
const NAMESPACE = "inferencex";
export const ROLE_LABELS = {
  prefill: "prefill",
  decode: "decode",
  aggregated: "prefill-decode",
};

export function planRouter(job: LlmDJob, backends: Backends): FrontEndPlan {
  const { ports, router } = job.settings;
  const { coordinator, peak } = backends;
  const { processes, sidecars } = withSidecars(job, backends.processes);
  const endpoints = processes
    .filter(({ headless }) => !headless)
    .map(({ name, role, service, ports: own }) => ({
      name,
      node: service.node,
      port: own.sidecar ?? own.http,
      role,
    }));
  // Any sooner, EPP would poll the sidecars, and fill their logs with refused connections.
  const polled = commandsOf([...processes.map((p) => p.service), ...sidecars]);
  const epp = planEpp(job, coordinator, endpoints, polled);
  const eppConfig = planEppConfig(job);
  const circuitBreaker = circuitBreakerFor(peak);
  const isSplit = !isAggregated(job);
  return {
    processes,
    services: [...sidecars, planEnvoy(job, coordinator), epp],
    files: {
      "envoy.yaml": envoyConfig(job.settings, circuitBreaker),
      "epp-config.yaml": eppConfig,
    },
    entry: { service: "envoy", port: ports.envoy },
    proofs: isSplit
      ? [
          [
            "router_llm_d.disaggregates",
            portWord(ports["epp-metrics"]),
            disaggregation(eppConfig),
          ],
        ]
      : [],
    prefillsSome: isSplit && disaggregation(eppConfig) === "some",
    picture: pictureOf(job, `Envoy + EPP<br/>node ${coordinator}`),
    record: {
      adminListen: router["admin-listen"],
      ports: {
        envoy: ports.envoy,
        envoyAdmin: ports["envoy-admin"],
        epp: ports.epp,
        eppHealth: ports["epp-health"],
        eppMetrics: ports["epp-metrics"],
      },
      circuitBreaker,
      endpoints: endpoints.map(({ name, node, port, role }) => ({
        name,
        address: wordText(nodeAddress(node)),
        port,
        role,
      })),
      eppConfig: eppConfig as Json,
    },
  };
}

/** Each of decode's API servers gets one. */
export function withSidecars(
  job: LlmDJob,
  engines: readonly EngineProcess[],
): { processes: EngineProcess[]; sidecars: Service[] } {
  const { ports, env, "router-version": version } = job.settings;
  const command = {
    name: "sidecar",
    argv: [["pd-sidecar"]],
    env: variablesOf(env),
  };
  const engineFlag = routerRelease(version).sidecarEngineFlag;
  const shared = sidecarFlags(job);
  const sidecars: Service[] = [];
  const counts = new Map<number, number>();
  const processes = engines.map((process) => {
    if (process.role !== "decode" || process.headless)
      return listeningOn(sharedAddress(job), process);
    const { node } = process.service;
    const port = ports.sidecar + (counts.get(node) ?? 0);
    counts.set(node, port - ports.sidecar + 1);
    sidecars.push(
      soleService(node, command, {
        name: `pd-sidecar-${process.name}`,
        flags: [
          [
            concat("--port=", portWord(port)),
            concat(`${engineFlag}=`, portWord(process.ports.http)),
          ],
          shared,
        ],
        ports: [onePort("sidecar", "0.0.0.0", port)],
        ready: { address: "node", port, path: "/health" },
      }),
    );
    // The sidecar calls its engine on loopback, and the coordinator on the node's address.
    const engine = job.isOnOneNode ? listeningOn("node", process) : process;
    return { ...engine, ports: { ...process.ports, sidecar: port } };
  });
  return { processes, sidecars };
}

function sidecarFlags({ settings }: LlmDJob): string[] {
  return [
    "--kv-connector=nixlv2",
    `${routerRelease(settings["router-version"]).sidecarTlsFlag}=false`,
    ...settings.router["sidecar-args"],
  ];
}

export function planEnvoy({ settings }: LlmDJob, node: number): Service {
  const { ports, router } = settings;
  const command: Command = {
    name: "envoy",
    argv: [ENVOY_WORDS],
    env: variablesOf(settings.env),
    checks: [["move_envoy_ports"], ["envoy_accepts_config"]],
  };
  return soleService(node, command, {
    ports: [
      onePort("envoy", router.listen, ports.envoy),
      onePort("envoy-admin", router["admin-listen"], ports["envoy-admin"]),
    ],
    ready: { address: "127.0.0.1", port: ports["envoy-admin"], path: "/ready" },
  });
}

function planEpp(
  { settings }: LlmDJob,
  node: number,
  endpoints: readonly (Pick<EngineProcess, "name" | "role"> &
    Record<"node" | "port", number>)[],
  after: readonly Command[],
): Service {
  const { ports } = settings;
  const command: Command = {
    name: "epp",
    argv: [
      [
        "epp",
        "--config-file=epp-config.yaml",
        "--pool-name=epp",
        `--pool-namespace=${NAMESPACE}`,
      ],
      ...eppFlags(settings),
    ],
    env: variablesOf(settings.env),
    preparations: endpoints.map((to) => [
      "epp_endpoint",
      NAMESPACE,
      to.name,
      nodeAddress(to.node),
      portWord(to.port),
      ROLE_LABELS[to.role],
    ]),
  };
  return soleService(node, command, {
    ports: eppPorts(settings),
    ready: { address: "127.0.0.1", port: ports.epp },
    after: after.map(({ name }) => name),
  });
}

/** Those that do not depend on how it finds the engines. */
export function eppFlags({ ports, router }: LlmDJob["settings"]): FlagWords[] {
  return [
    [
      concat("--grpc-port=", portWord(ports.epp)),
      concat("--grpc-health-port=", portWord(ports["epp-health"])),
      concat("--metrics-port=", portWord(ports["epp-metrics"])),
    ],
    ["--secure-serving=false", "--tracing=false", "--enable-pprof=false"],
    ...router["epp-args"].map((word) => [word]),
  ];
}

export function eppPorts({ ports }: LlmDJob["settings"]): Port[] {
  return (["epp", "epp-health", "epp-metrics"] as const).map((key) =>
    onePort(key, "0.0.0.0", ports[key]),
  );
}

export function pictureOf(job: LlmDJob, label: string): string[] {
  return [
    `client --> envoy["${label}"]`,
    ...(isAggregated(job)
      ? ["envoy --> aggregated"]
      : [
          "envoy -->|sidecar| decode",
          "decode -->|prompt| prefill",
          "prefill -.->|KV cache| decode",
        ]),
  ];
}

// A prefix-based decider rightly leaves short or cached prompts to decode.
function disaggregation({ plugins = [] }: EppConfig): "all" | "some" {
  const isSelective = plugins.some(
    ({ type }) => type === "prefix-based-pd-decider",
  );
  return isSelective ? "some" : "all";
}
