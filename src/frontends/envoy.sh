# shellcheck shell=bash disable=SC2034
# --- Envoy ---

ENVOY_CONFIG=envoy.yaml

move_envoy_ports() {
  ((PORT_OFFSET > 0)) || return 0
  ENVOY_CONFIG=envoy-moved.yaml
  check envoy.move_ports "$ENVOY_CONFIG"
}
