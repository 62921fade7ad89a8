import { versionRank } from "../../engines/version.js";

export const DEFAULT_VERSION = "v0.9.0";

export const API_V1 = "llm-d.ai/v1";
export const API_V1_ALPHA = "llm-d.ai/v1alpha1";

/** What a release of the llm-d router wants. */
export interface RouterRelease {
  /** The release whose plugins and keys a configuration is checked against. */
  readonly checkedAs: "v0.9.0" | "v0.10.0" | "v1.0.0";
  /** Those that EPP reads, the newest first. */
  readonly apiVersions: readonly [string, ...string[]];
  /** Whether the discovery plugin is named in `discovery.endpoints`. */
  readonly nestsDiscovery: boolean;
  /** Whether EPP adds its saturation detector to every profile, as a filter. */
  readonly filtersSaturated: boolean;
  readonly sidecarEngineFlag: "--vllm-port" | "--model-server-port";
  readonly sidecarTlsFlag: "--secure-proxy" | "--secure-serving";
  /** The headers that name a host for the sidecar to call. */
  readonly sidecarHeaders: readonly string[];
}

const V0_9: RouterRelease = {
  checkedAs: "v0.9.0",
  apiVersions: [API_V1_ALPHA, "inference.networking.x-k8s.io/v1alpha1"],
  nestsDiscovery: false,
  filtersSaturated: false,
  sidecarEngineFlag: "--vllm-port",
  sidecarTlsFlag: "--secure-proxy",
  sidecarHeaders: [
    "x-prefiller-host-port",
    "x-encoder-hosts-ports",
    "x-data-parallel-host-port",
  ],
};

const V0_10: RouterRelease = {
  ...V0_9,
  checkedAs: "v0.10.0",
  sidecarEngineFlag: "--model-server-port",
  sidecarHeaders: [...V0_9.sidecarHeaders, "x-kv-cache-source-host-port"],
};

const V1: RouterRelease = {
  ...V0_10,
  checkedAs: "v1.0.0",
  apiVersions: [API_V1, API_V1_ALPHA],
  nestsDiscovery: true,
  filtersSaturated: true,
  sidecarTlsFlag: "--secure-serving",
  sidecarHeaders: [
    ...V0_10.sidecarHeaders,
    "x-llm-d-prefiller-host-port",
    "x-llm-d-encoder-hosts-ports",
    "x-llm-d-kv-cache-source-host-port",
  ],
};

// Its notes list most of v1.0.0's changes to plugins. It gets the spellings that both neighbours take.
const V0_11: RouterRelease = {
  ...V1,
  apiVersions: V0_10.apiVersions,
  nestsDiscovery: V0_10.nestsDiscovery,
  sidecarTlsFlag: V0_10.sidecarTlsFlag,
};

export function routerRelease(version = DEFAULT_VERSION): RouterRelease {
  const isFrom = (first: string): boolean =>
    versionRank(version.toLowerCase()) >= versionRank(first);
  if (isFrom("1.0")) return V1;
  if (isFrom("0.11")) return V0_11;
  return isFrom("0.10") ? V0_10 : V0_9;
}
