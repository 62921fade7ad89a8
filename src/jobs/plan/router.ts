import { jobCodes } from "../codes.js";
import type { Job } from "../load.js";
import type { JobSettings } from "../schema/job.js";
import type { EppConfig } from "../schema/router.js";
import { flagName } from "./client-flags.js";
import { routerRelease } from "./router-release.js";
import type { ProcessPlan, RouterPlan } from "./types.js";

// It only labels logs and metrics. This is the name under which InferenceX's tools know the pool.
const NAMESPACE = "inferencex";
export const ROLE_LABELS = {
  prefill: "prefill",
  decode: "decode",
  aggregated: "prefill-decode",
};

/** The flags on which the router's other parts depend, each with what to write instead. */
const OWNED_FLAGS = {
  "epp-args": new Map([
    ["grpc-port", "set `ports.epp`"],
    ["grpc-health-port", "set `ports.epp-health`"],
    ["metrics-port", "set `ports.epp-metrics`"],
    ["config-file", "set `plugins` and `schedulingProfiles` in the job"],
  ]),
  "sidecar-args": new Map([
    ["port", "set `ports.sidecar`"],
    ["vllm-port", "set `ports.vllm`"],
    ["model-server-port", "set `ports.vllm`"],
  ]),
};

export function checkRouter({ recipe, settings }: Job): void {
  for (const key of ["epp-args", "sidecar-args"] as const) {
    for (const [index, word] of settings.router[key].entries()) {
      const name = word.startsWith("--") ? flagName([word]) : "";
      const hint = OWNED_FLAGS[key].get(name);
      if (hint === undefined) continue;
      const message = `the plan sets the router's \`--${name}\``;
      recipe.report(
        jobCodes["owned-setting"],
        ["router", key, index],
        message,
        hint,
      );
    }
  }
}

/** `peak` is the most requests that the job's own clients keep in flight. */
export function planRouter(
  settings: JobSettings,
  processes: readonly ProcessPlan[],
  eppConfig: EppConfig,
  peak: number,
): RouterPlan {
  const { ports, router } = settings;
  const release = routerRelease(settings["router-version"]);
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
    sidecarEngineFlag: release.sidecarEngineFlag,
    sidecarHeaders: release.sidecarHeaders,
    sidecarFlags: settings.decode && [
      "--kv-connector=nixlv2",
      `${release.sidecarTlsFlag}=false`,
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
