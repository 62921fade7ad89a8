# shellcheck shell=bash disable=SC2034
# --- A router's replicas ---

list_replicas() { # ADDRESS:PORT...
  local target
  {
    printf '%s\n' resources: '  - "@type": type.googleapis.com/envoy.config.endpoint.v3.ClusterLoadAssignment' \
      '    cluster_name: replicas' '    endpoints:' '      - lb_endpoints:'
    for target; do
      echo "          - endpoint: {address: {socket_address: {address: ${target%:*}, port_value: ${target#*:}}}}"
    done
  } >replicas.yaml || fail server.sh "cannot write $RUN_DIR/replicas.yaml"
}
