import { routerRelease } from "./release.js";
import type { LlmDJob } from "./schema.js";

const TYPES = "type.googleapis.com/envoy.extensions";
const DESTINATION_HEADER = "x-gateway-destination-endpoint";

const ACCESS_LOG =
  "%START_TIME% %REQ(:METHOD)% %REQ(:PATH)% %RESPONSE_CODE% %RESPONSE_FLAGS% %DURATION%ms upstream=%UPSTREAM_HOST% prefill=%REQ(X-PREFILLER-HOST-PORT)%\n";

/** Envoy asks EPP where each request goes, then sends it there. */
export function envoyConfig(
  { ports, router, "router-version": version }: LlmDJob["settings"],
  circuitBreaker: number,
): object {
  const { sidecarHeaders } = routerRelease(version);
  const circuit_breakers = {
    thresholds: [
      {
        max_connections: circuitBreaker,
        max_pending_requests: circuitBreaker,
        max_requests: circuitBreaker,
      },
    ],
  };
  return {
    admin: { address: socket(router["admin-listen"], ports["envoy-admin"]) },
    static_resources: {
      listeners: [
        {
          name: "front",
          address: socket(router.listen, ports.envoy),
          // Else a leftover Envoy could silently take half of the requests.
          enable_reuse_port: false,
          filter_chains: [{ filters: [connectionManager(sidecarHeaders)] }],
        },
      ],
      clusters: [
        { ...eppCluster(ports.epp), circuit_breakers },
        {
          name: "engines",
          type: "ORIGINAL_DST",
          lb_policy: "CLUSTER_PROVIDED",
          connect_timeout: "5s",
          original_dst_lb_config: {
            use_http_header: true,
            http_header_name: DESTINATION_HEADER,
          },
          circuit_breakers,
        },
      ],
    },
  };
}

function connectionManager(sidecarHeaders: readonly string[]): object {
  // A long answer may take any time, so no timeout here may cut it.
  const route = { cluster: "engines", timeout: "0s" };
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
          {
            log_format: { text_format_source: { inline_string: ACCESS_LOG } },
          },
        ),
      ],
      route_config: {
        virtual_hosts: [
          {
            name: "all",
            domains: ["*"],
            routes: [{ match: { prefix: "/" }, route }],
          },
        ],
      },
      http_filters: httpFilters(sidecarHeaders),
    },
  );
}

// The order matters: the client's routing headers go before EPP adds its own.
function httpFilters(sidecarHeaders: readonly string[]): object[] {
  // With any of these, a client could pick the upstream or the prefill host itself.
  const routingHeaders = [DESTINATION_HEADER, ...sidecarHeaders];
  return [
    extension(
      "envoy.filters.http.header_mutation",
      "filters.http.header_mutation.v3.HeaderMutation",
      {
        mutations: {
          request_mutations: routingHeaders.map((remove) => ({ remove })),
        },
      },
    ),
    extension(
      "envoy.filters.http.ext_proc",
      "filters.http.ext_proc.v3.ExternalProcessor",
      {
        grpc_service: { envoy_grpc: { cluster_name: "epp" } },
        failure_mode_allow: false,
        message_timeout: "1000s",
        processing_mode: {
          request_header_mode: "SEND",
          request_body_mode: "FULL_DUPLEX_STREAMED",
          request_trailer_mode: "SEND",
          response_header_mode: "SEND",
          response_body_mode: "FULL_DUPLEX_STREAMED",
          response_trailer_mode: "SEND",
        },
      },
    ),
    extension("envoy.filters.http.router", "filters.http.router.v3.Router", {}),
  ];
}

function eppCluster(port: number): object {
  const endpoint = { address: socket("127.0.0.1", port) };
  const options = "upstreams.http.v3.HttpProtocolOptions";
  return {
    name: "epp",
    type: "STATIC",
    connect_timeout: "1s",
    typed_extension_protocol_options: {
      [`envoy.extensions.${options}`]: {
        "@type": `${TYPES}.${options}`,
        explicit_http_config: { http2_protocol_options: {} },
      },
    },
    load_assignment: {
      cluster_name: "epp",
      endpoints: [{ lb_endpoints: [{ endpoint }] }],
    },
  };
}

function extension(name: string, type: string, config: object): object {
  return { name, typed_config: { "@type": `${TYPES}.${type}`, ...config } };
}

function socket(address: string, port: number): object {
  return { socket_address: { address, port_value: port } };
}
