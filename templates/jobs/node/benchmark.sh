# shellcheck shell=bash disable=SC2034,SC2154
# --- The sweep ---

failed_points=()

point() { # CONCURRENCY PROMPTS MUST_COMPLETE RESULT [FLAG...]
  local name=benchmark-c$1 completed='' problem=''
  phase benchmark "concurrency $1: $2 prompts"
  CONCURRENCY=$1 NUM_PROMPTS=$2 RESULT_FILE=$RUN_DIR/$4 \
    run_step "$name" "$point_seconds" "${benchmark_command[@]}" "${@:5}" || problem="the client $step_outcome"
  if [[ -f $4 && $(<"$4") =~ \"completed\":[[:space:]]*([0-9]+) ]]; then
    completed=${BASH_REMATCH[1]}
    ((completed >= $3)) || problem="only $completed of $2 requests completed, and $3 must"
  elif ((needs_result)); then
    : "${problem:=the client wrote no result}"
  fi
  tell point "$1" "$4" "$2" "$completed" "$problem"
  say "concurrency $1: ${problem:-passed}"

  if [[ -n $problem ]]; then
    failed_points+=("$name" "at concurrency $1, $problem")
    check_servers_live
  fi
  check_disaggregation
}

check_servers_live() {
  local ready_deadline=$((SECONDS + 10)) late="stopped answering during the sweep"
  # A death is the better cause, so give its node the time to report it.
  sleep 0.5
  for_all_processes wait_for_engine
}

judge_sweep() {
  ((${#failed_points[@]} == 0)) || fail benchmark "${failed_points[1]}" "${failed_points[0]}"
}
