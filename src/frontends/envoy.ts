// What the front ends that start Envoy share.
import { basePort } from "../services/fields.js";
import { scriptVariable } from "../services/word.js";

export const ENVOY_TYPES = "type.googleapis.com/envoy.extensions";
export const ENVOY_PROGRAM =
  "Envoy, for llm-d and for several `router.replicas`.";
export const envoyPort = basePort(8080, "Where Envoy takes requests.");

// With hot restart, a second Envoy on the node, of any user, stops this one from starting.
export const ENVOY_WORDS = [
  "envoy",
  "-c",
  [scriptVariable("ENVOY_CONFIG", "envoy.yaml")],
  "--disable-hot-restart",
  "--file-flush-interval-msec",
  "1000",
];

const ACCESS_LOG =
  "%START_TIME% %REQ(:METHOD)% %REQ(:PATH)% %RESPONSE_CODE% %RESPONSE_FLAGS% %DURATION%ms upstream=%UPSTREAM_HOST%";

export interface Front {
  readonly address: object;
  readonly route: object;
  /** Those before the one that routes. */
  readonly filters: readonly object[];
  /** More fields for each line of the access log. */
  readonly logged: string;
}

export function frontListener(front: Front): object {
  return {
    name: "front",
    address: front.address,
    // Else a leftover Envoy could silently take half of the requests.
    enable_reuse_port: false,
    filter_chains: [{ filters: [connectionManager(front)] }],
  };
}

function connectionManager({ route, filters, logged }: Front): object {
  const inline_string = `${ACCESS_LOG}${logged}\n`;
  // A long answer may take any time, so no timeout here may cut it.
  const routes = [
    { match: { prefix: "/" }, route: { ...route, timeout: "0s" } },
  ];
  return extension(
    "envoy.filters.network.http_connection_manager",
    "filters.network.http_connection_manager.v3.HttpConnectionManager",
    {
      stat_prefix: "front",
      stream_idle_timeout: "0s",
      request_timeout: "0s",
      access_log: [
        extension(
          "envoy.access_loggers.stdout",
          "access_loggers.stream.v3.StdoutAccessLog",
          { log_format: { text_format_source: { inline_string } } },
        ),
      ],
      route_config: {
        virtual_hosts: [{ name: "all", domains: ["*"], routes }],
      },
      http_filters: [
        ...filters,
        extension(
          "envoy.filters.http.router",
          "filters.http.router.v3.Router",
          {},
        ),
      ],
    },
  );
}

/** How many requests Envoy lets through at once. Its own default of 1,024 would cap a sweep. */
export function circuitBreakerFor(peak: number): number {
  return Math.max(40_000, 2 * peak);
}

export function circuitBreakers(most: number): object {
  return {
    thresholds: [
      { max_connections: most, max_pending_requests: most, max_requests: most },
    ],
  };
}

export function extension(name: string, type: string, config: object): object {
  return {
    name,
    typed_config: { "@type": `${ENVOY_TYPES}.${type}`, ...config },
  };
}

export function socket(address: string, port: number): object {
  return { socket_address: { address, port_value: port } };
}
