# shellcheck shell=bash disable=SC2034,SC2154
# --- Steps, on the coordinator ---

failed_points=()
needs_result=1
workload_name=''

workload() { workload_name=$1; }

# Whether the run that this one resumes has passed a step.
passed_before() { # RESULT|eval
  [[ -f resume.txt && $(<resume.txt)$'\n' == *$'\n'"$1"$'\n'* ]]
}

point() { # NAME COMMAND SECONDS CONCURRENCY PROMPTS MUST_COMPLETE RESULT [FLAG...]
  local name=$1 seconds=$3 concurrency=$4 prompts=$5 least=$6 result=$7 completed='' problem='' flags=() disproof=()
  local load="concurrency $concurrency${workload_name:+ of $workload_name}" repeat=''
  [[ ! $name =~ -r([0-9]+)$ ]] || repeat=${BASH_REMATCH[1]} load+=" (repeat ${BASH_REMATCH[1]})"
  ! passed_before "$result" || { say "$load: passed before" && return; }
  phase benchmark "$load: $prompts prompts"
  load_command "$2" "${@:8}"
  CONCURRENCY=$concurrency NUM_PROMPTS=$prompts RESULT_FILE=$RUN_DIR/$result \
    run_to_end "$name" "$seconds" || problem="the client $step_outcome$(cause_in "$name")"
  judge_result
  figures_are_true "$name" "$completed" || problem=${disproof[1]}
  [[ -n $problem ]] || flag_distortions
  tell_point_facts
  tell point "$concurrency" "$result" "$prompts" "$completed" "${problem:0:700}"
  ((${#disproof[@]} == 0)) || fail "${disproof[@]}"
  say "$load: ${problem:-passed}"

  if [[ -n $problem ]]; then
    failed_points+=("$name" "at $load, $problem")
    check_requests_pass "$seconds"
  fi
  check_services_answer
}

# Each fact becomes a key of the next point in status.json.
tell_point_facts() {
  local flag quoted=()
  [[ -z $workload_name ]] || tell fact workload "\"$workload_name\""
  [[ -z $repeat ]] || tell fact repeat "$repeat"
  # BusyBox's date gives no fraction.
  [[ ! $(date -r "$result" +%s.%3N 2>/dev/null) =~ ^[0-9]+(\.[0-9]+)? ]] || tell fact endedAt "${BASH_REMATCH[0]}"
  for flag in "${flags[@]}"; do
    say "warning: at $load, $flag"
    quoted+=("$(json_string "$flag")")
  done
  ((${#flags[@]} == 0)) || tell fact flags "[$(json_join "${quoted[@]}")]"
  ! counts_transfers || tell fact kvTransfers "$(transfers_json gained)"
}

# A point whose client need not write a result.
loose_point() { needs_result=0 point "$@"; }

judge_sweep() {
  ((${#failed_points[@]} == 0)) || fail benchmark "${failed_points[1]}" "${failed_points[0]}"
}

evaluate() { # NAME COMMAND SECONDS METADATA [MIN_SCORE METRIC TASK...]
  local verdict=failed problem=''
  ! passed_before eval || { say "lm-eval: passed before" && return; }
  phase eval "running lm-eval"
  echo "$4" >meta_env.json
  load_command "$2"
  if ! run_to_end "$1" "$3"; then
    problem=$step_outcome$(cause_in "$1")
    await_worse_news
  else
    figures_are_true "$1" || fail "${disproof[@]}"
    (($# < 5)) || judge_scores "${@:5}"
  fi
  [[ -n $problem ]] || verdict=passed
  tell evaluated "{\"state\": \"$verdict\", \"reason\": $(json_string "${problem:0:700}")}"
  [[ -z $problem ]] || fail lm_eval "$problem" "$1"
}

serve() { # LISTEN_ADDRESS
  local url=http://${1/0.0.0.0/$NODE_EXTERNAL_IP}:$entry_port
  phase serve "serving at $url on $HOSTNAME until cancelled"
  [[ $1 != 127.0.0.1 ]] || say "to reach it from elsewhere: ssh -L $entry_port:127.0.0.1:$entry_port $HOSTNAME"
  tell url "$url"
  exec sleep infinity
}
