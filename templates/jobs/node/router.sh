# shellcheck shell=bash disable=SC2034,SC2154
# --- The router, on the coordinator ---

start_envoy() { start_service envoy exec_in_job_env "${envoy_command[@]}"; }

start_epp() {
  { echo endpoints: && for_all_processes print_endpoint; } >endpoints.yaml ||
    fail server.sh "cannot write $RUN_DIR/endpoints.yaml"
  start_service epp exec_in_job_env "${epp_command[@]}"
}

print_endpoint() {
  [[ $http_port != - ]] || return 0
  printf '  - %s\n' "name: $name"
  printf '    %s\n' "namespace: $endpoint_namespace" "address: \"${node_ips[node]}\"" \
    "port: \"${sidecar_port/-/$http_port}\"" labels: "  llm-d.ai/role: ${role_labels[$role]}"
}

wait_until_ready() {
  local late="was not ready within $ready_seconds s"
  phase routing "all engines are up"
  wait_for envoy "$NODE_RANK" "http://127.0.0.1:$envoy_admin_port/ready"
  until (: <>"/dev/tcp/127.0.0.1/$epp_port") 2>/dev/null; do
    ((SECONDS <= ready_deadline)) || fail epp "$late" epp
    sleep 0.2
  done
  pass_first_request
  [[ $must_disaggregate != all ]] || is_disaggregated || fail epp "$routing_problem" epp
}

wait_for() { # SERVICE NODE URL
  until fetch 5 --fail --output /dev/null "$3"; do
    if ((SECONDS > ready_deadline)); then
      fail "$1" "$late: $(diagnose_connection "$3")" "$1" "$2"
    fi
    sleep 0.2
  done
}

# Prefill and decode first meet on a real request, so healthy engines alone prove little.
pass_first_request() {
  local attempt code limit
  for attempt in 1 2 3 4 5; do
    limit=$((ready_deadline - SECONDS))
    ((limit > 5)) || limit=5
    code=$(send_completion "$limit") && [[ $code == 200 ]] && return
    ((SECONDS < ready_deadline)) || break
    sleep "0.$((attempt * 2 - 1))"
  done
  [[ $code != 000 ]] || fail router "the first completion through Envoy got no answer in time" envoy
  fail router "the first completion through Envoy failed with HTTP $code" test-request
}

# Prints the HTTP status.
send_completion() { # SECONDS
  fetch "$1" --output logs/test-request.log --write-out '%{http_code}' \
    --header 'Content-Type: application/json' --data-binary "$test_request" \
    "http://127.0.0.1:$envoy_port/v1/completions"
}

# A router that leaves prefill out still answers, and would give a wrong benchmark without a sign.
is_disaggregated() {
  local line both=0 decode_only=0
  [[ $must_disaggregate != none ]] || return 0
  while read -r line; do
    [[ $line =~ ^llm_d_[a-z_]*disagg_decision_total\{.*\}\ +([0-9.e+]+) && ! ${BASH_REMATCH[1]} =~ ^[0.]+$ ]] || continue
    [[ $line != *'"decode-only"'* ]] || decode_only=${line##* }
    [[ $line != *'prefill-decode"'* ]] || both=${line##* }
  done < <(fetch 5 "http://127.0.0.1:$epp_metrics_port/metrics" && echo)
  if [[ $decode_only != 0 && ($must_disaggregate == all || $both == 0) ]]; then
    routing_problem="requests were not disaggregated: $decode_only went to decode only, and $both through prefill"
    return 1
  fi
  [[ $both != 0 ]] || say "warning: EPP's metrics do not say whether requests go through prefill"
}

exec_client() { exec env "${client_env[@]}" "${job_env[@]}" "$@"; }
