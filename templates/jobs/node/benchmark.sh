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
  if [[ -z $problem ]] && ! is_disaggregated; then
    tell point "$1" "$4" "$2" "$completed" "$routing_problem"
    fail epp "$routing_problem" epp
  fi
  tell point "$1" "$4" "$2" "$completed" "$problem"
  say "concurrency $1: ${problem:-passed}"

  if [[ -n $problem ]]; then
    failed_points+=("$name" "at concurrency $1, $problem")
    check_router_answers
  fi
  check_engines_answer
}

check_engines_answer() {
  local ready_deadline=$((SECONDS + 10)) late="stopped answering during the sweep"
  for_all_processes wait_for_engine
}

# A deadlocked engine can look healthy, and each further point would wait out its time limit.
check_router_answers() {
  local limit=$((point_seconds < 120 ? point_seconds : 120))
  await_worse_news
  send_completion "$limit" >/dev/null
  (($? != 28)) || fail router "${failed_points[-1]}, and then a single request got no answer in $limit s" envoy
}

judge_sweep() {
  ((${#failed_points[@]} == 0)) || fail benchmark "${failed_points[1]}" "${failed_points[0]}"
}
