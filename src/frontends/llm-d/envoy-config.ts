import {
  ENVOY_TYPES,
  circuitBreakers,
  extension,
  frontListener,
  socket,
} from "../envoy.js";
import { routerRelease } from "./release.js";
import type { LlmDJob } from "./schema.js";

const DESTINATION_HEADER = "x-gateway-destination-endpoint";

/** Envoy asks EPP where each request goes, then sends it there. */
export function envoyConfig(
  { ports, router, "router-version": version }: LlmDJob["settings"],
  circuitBreaker: number,
): object {
  const { sidecarHeaders } = routerRelease(version);
  const circuit_breakers = circuitBreakers(circuitBreaker);
  return {
    admin: { address: socket(router["admin-listen"], ports["envoy-admin"]) },
    static_resources: {
      listeners: [
        frontListener({
          address: socket(router.listen, ports.envoy),
          route: { cluster: "engines" },
          filters: httpFilters(sidecarHeaders),
          logged: " prefill=%REQ(X-PREFILLER-HOST-PORT)%",
        }),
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
        "@type": `${ENVOY_TYPES}.${options}`,
        explicit_http_config: { http2_protocol_options: {} },
      },
    },
    load_assignment: {
      cluster_name: "epp",
      endpoints: [{ lb_endpoints: [{ endpoint }] }],
    },
  };
}
