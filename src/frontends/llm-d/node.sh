# shellcheck shell=bash disable=SC2034,SC2154
# --- llm-d ---

envoy_accepts_config() {
  local argv=(envoy --mode validate -c "$envoy_config")
  run_to_end envoy-validate 60 ||
    fail envoy "checking envoy.yaml, it $step_outcome" envoy-validate
}

epp_endpoint() { # NAMESPACE NAME ADDRESS PORT ROLE
  [[ -s endpoints.yaml ]] || echo endpoints: >endpoints.yaml
  printf '%s\n' "  - name: $2" "    namespace: $1" "    address: \"$3\"" "    port: \"$4\"" \
    "    labels:" "      llm-d.ai/role: $5" >>endpoints.yaml ||
    fail server.sh "cannot write $RUN_DIR/endpoints.yaml"
}

# A router that leaves prefill out still answers, and would give a wrong benchmark without a sign.
epp_disaggregates() { # METRICS_PORT all|some
  local line both=0 decode_only=0
  # The first completion is too short for a decider that picks by length.
  [[ $2 == all || $current_phase != routing ]] || return 0
  while read -r line; do
    [[ $line =~ ^llm_d_[a-z_]*disagg_decision_total\{.*\}\ +([0-9.e+]+) && ! ${BASH_REMATCH[1]} =~ ^[0.]+$ ]] || continue
    [[ $line != *'"decode-only"'* ]] || decode_only=${line##* }
    [[ $line != *'prefill-decode"'* ]] || both=${line##* }
  done < <(fetch 5 "http://127.0.0.1:$1/metrics" && echo)
  if [[ $decode_only != 0 && ($2 == all || $both == 0) ]]; then
    disprove epp "requests were not disaggregated: $decode_only went to decode only, and $both through prefill" epp
    return
  fi
  [[ $both != 0 ]] || say "warning: EPP's metrics do not say whether requests go through prefill"
}

envoy::version() { # ADMIN_ADDRESS
  [[ $(fetch 5 "http://$1/server_info") =~ \"version\":\ *\"([^\"]+) ]] && echo "${BASH_REMATCH[1]}"
}

# Both log their build as they start.
epp::version() { # ADDRESS LOG
  local log key build=''
  log=$(start_of_log "$2")
  for key in 'build-ref|Built on' 'commit-sha|From Git SHA'; do
    [[ ! $log =~ \"($key)\"[:=]\ *\"([^\"]+) ]] || build+=" ${BASH_REMATCH[2]}"
  done
  echo "${build# }"
}

sidecar::version() { epp::version "$@"; }
