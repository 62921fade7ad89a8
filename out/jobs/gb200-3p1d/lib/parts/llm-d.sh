# shellcheck shell=bash disable=SC2034
# --- llm-d ---

declare step_outcome

envoy_accepts_config() {
  local argv=(envoy --mode validate -c "$ENVOY_CONFIG")
  run_to_end envoy-validate 60 ||
    fail envoy "checking envoy.yaml, it $step_outcome" envoy-validate
}

epp_endpoint() { # NAMESPACE NAME ADDRESS PORT ROLE
  [[ -s endpoints.yaml ]] || echo endpoints: >endpoints.yaml
  printf '%s\n' "  - name: $2" "    namespace: $1" "    address: \"$3\"" "    port: \"$4\"" \
    "    labels:" "      llm-d.ai/role: $5" >>endpoints.yaml ||
    fail server.sh "cannot write $RUN_DIR/endpoints.yaml"
}
