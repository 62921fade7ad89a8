# shellcheck shell=bash disable=SC2034,SC2154
# --- Envoy ---

envoy_config=envoy.yaml

# Envoy reads no variables, so a run on other ports than the planned writes its own copy of the file.
move_envoy_ports() {
  local line
  ((PORT_OFFSET > 0)) || return 0
  envoy_config=envoy-moved.yaml
  while IFS= read -r line; do
    [[ ! $line =~ ^(\ *port_value:\ )([0-9]+)$ ]] || line=${BASH_REMATCH[1]}${port[BASH_REMATCH[2]]}
    printf '%s\n' "$line"
  done <envoy.yaml >"$envoy_config" || fail server.sh "cannot write $RUN_DIR/$envoy_config"
}
