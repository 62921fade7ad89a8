import type { JobSettings } from "../schema/job.js";
import type { EppConfig } from "../schema/router.js";
import type { ProcessPlan, RouterPlan } from "./types.js";

// It only labels logs and metrics. This is the name under which InferenceX's tools know the pool.
const NAMESPACE = "inferencex";
export const ROLE_LABELS = {
  prefill: "prefill",
  decode: "decode",
  aggregated: "prefill-decode",
};

/** `peak` is the most requests that the job's own clients keep in flight. */
export function planRouter(
  settings: JobSettings,
  processes: readonly ProcessPlan[],
  eppConfig: EppConfig,
  peak: number,
): RouterPlan {
  const { ports, router } = settings;
  return {
    namespace: NAMESPACE,
    endpoints: processes
      .filter(({ headless }) => !headless)
      .map(({ name, node, role, ports: own }) => ({
        name,
        node,
        port: own.sidecar ?? own.http,
        role,
      })),
    roleLabels: ROLE_LABELS,
    eppConfig,
    eppArgv: [
      "epp",
      "--config-file=epp-config.yaml",
      "--pool-name=epp",
      `--pool-namespace=${NAMESPACE}`,
      `--grpc-port=${ports.epp}`,
      `--grpc-health-port=${ports["epp-health"]}`,
      `--metrics-port=${ports["epp-metrics"]}`,
      "--secure-serving=false",
      "--tracing=false",
      "--enable-pprof=false",
      ...router["epp-args"],
    ],
    envoyArgv: [
      "envoy",
      "-c",
      "envoy.yaml",
      // Else a second Envoy on the node, of any user, stops this one from starting.
      "--disable-hot-restart",
      "--file-flush-interval-msec",
      "1000",
    ],
    sidecarFlags: settings.decode && [
      "--kv-connector=nixlv2",
      "--secure-proxy=false",
      ...router["sidecar-args"],
    ],
    listen: router.listen,
    adminListen: router["admin-listen"],
    ports: {
      envoy: ports.envoy,
      envoyAdmin: ports["envoy-admin"],
      epp: ports.epp,
      eppHealth: ports["epp-health"],
      eppMetrics: ports["epp-metrics"],
    },
    circuitBreaker: Math.max(40_000, 2 * peak),
    // Envoy holds two sockets for each request, and crashes when it runs out.
    openFiles: 2 * peak + 256,
    disaggregates: settings.decode ? disaggregation(eppConfig) : "none",
  };
}

// A prefix-based decider rightly leaves short or cached prompts to decode.
function disaggregation({ plugins = [] }: EppConfig): "all" | "some" {
  const isSelective = plugins.some(
    ({ type }) => type === "prefix-based-pd-decider",
  );
  return isSelective ? "some" : "all";
}
