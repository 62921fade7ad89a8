// llm-d on Kubernetes. Envoy and EPP share a pod, and EPP selects pods by label, which needs no CRD.
import type { EngineProcess } from "../../engines/engine.js";
import type { Json } from "../../formats/json.js";
import { soleService, type Service } from "../../services/service.js";
import { fixed, variablesOf } from "../../services/variable.js";
import { concat, flagName, portWord } from "../../services/word.js";
import { circuitBreakerFor } from "../envoy.js";
import type { Backends, Discovery, FrontEndPlan, Image } from "../frontend.js";
import { releasedImage } from "../version.js";
import { envoyConfig } from "./envoy-config.js";
import { planEppConfig, withoutDiscovery } from "./epp-config.js";
import {
  ROLE_LABELS,
  eppFlags,
  eppPorts,
  pictureOf,
  planEnvoy,
  withSidecars,
} from "./plan.js";
import { DEFAULT_VERSION } from "./release.js";
import type { LlmDJob } from "./schema.js";

const imageOf = (name: string): Image => ({
  ...releasedImage(`ghcr.io/llm-d/llm-d-router-${name}`, DEFAULT_VERSION),
  isEntryPoint: true,
});

export const IMAGES: Record<string, Image> = {
  epp: imageOf("endpoint-picker"),
  "pd-sidecar": imageOf("disagg-sidecar"),
  envoy: {
    nameFor: () => "envoyproxy/envoy:distroless-v1.40.0",
    isEntryPoint: true,
  },
};

export function planPods(
  job: LlmDJob,
  backends: Backends,
  discovery: Discovery,
): FrontEndPlan {
  const { ports, "router-version": version } = job.settings;
  // EPP calls every pod on one port. In decode's, the sidecar has it.
  const aggregated = backends.processes.find((p) => p.role === "aggregated");
  const port = aggregated?.ports.http ?? ports.sidecar;
  const { processes, sidecars } = withSidecars(
    job,
    backends.processes.map((p) => (p.role === "prefill" ? onPort(port, p) : p)),
  );
  const envoy = planEnvoy(job, discovery.node);
  const eppConfig = withoutDiscovery(planEppConfig(job));
  return {
    processes,
    services: [
      ...sidecars.map((sidecar) => ({
        ...sidecar,
        command: { ...sidecar.command, name: "pd-sidecar" },
      })),
      // Its admin pages stay on loopback, out of a probe's reach.
      { ...envoy, ready: { address: "node", port: ports.envoy } },
      planEpp(job, discovery, port),
    ],
    files: {
      "envoy.yaml": envoyConfig(job.settings, circuitBreakerFor(backends.peak)),
      "epp-config.yaml": eppConfig,
    },
    entry: { service: envoy.name, port: ports.envoy },
    proofs: [],
    pods: {
      // Each EPP would count the load alone.
      replicas: 1,
      marks: ({ role }) => ({ labels: { "llm-d.ai/role": ROLE_LABELS[role] } }),
    },
    picture: pictureOf(job, "Envoy + EPP"),
    record: { version, eppConfig: eppConfig as Json },
  };
}

function onPort(port: number, process: EngineProcess): EngineProcess {
  const { service } = process;
  const { command, ready } = service;
  const argv = command.argv.map((flag) =>
    flagName(flag) === "port" ? ["--port", portWord(port)] : flag,
  );
  return {
    ...process,
    ports: { ...process.ports, http: port },
    service: {
      ...service,
      command: { ...command, argv },
      ports: service.ports.map((bound) =>
        bound.name === "vllm" ? { ...bound, number: port } : bound,
      ),
      ready: ready && { ...ready, port },
    },
  };
}

function planEpp(
  { settings }: LlmDJob,
  { node, namespace, podName, selector }: Discovery,
  port: number,
): Service {
  const command = {
    name: "epp",
    argv: [
      ["epp", "--config-file=epp-config.yaml"],
      [concat("--pool-namespace=", namespace)],
      [`--endpoint-selector=${selector().join()}`],
      [concat("--endpoint-target-ports=", portWord(port))],
      // To check a scraper's token, it would need rights in the whole cluster.
      ["--metrics-endpoint-auth=false"],
      ...eppFlags(settings),
    ],
    env: [fixed("POD_NAME", podName), ...variablesOf(settings.env)],
  };
  return soleService(node, command, {
    ports: eppPorts(settings),
    ready: {
      address: "node",
      port: settings.ports["epp-health"],
      isGrpc: true,
    },
  });
}
