# shellcheck shell=bash disable=SC2034,SC2154
# --- Profiles ---

# A profiler slows the engines, so this comes after all that is measured, and its result is not kept.
profile() { # NAME COMMAND SECONDS CONCURRENCY PROMPTS RESULT START_PATH STOP_PATH [FLAG...]
  local seconds=$3 path problem=''
  ! passed_before "$6" || return 0
  phase profile "profiling $1"
  path=$7 && for_services switch_profiler
  load_command "$2" "${@:9}"
  CONCURRENCY=$4 NUM_PROMPTS=$5 RESULT_FILE=$RUN_DIR/$6 run_to_end "$1" "$seconds" ||
    problem="the client $step_outcome$(cause_in "$1")"
  [[ ! -f $6 || ! $(<"$6") =~ \"completed\":\ *0 ]] || problem="no request completed"
  rm -f -- "$6"
  path=$8 && for_services switch_profiler
  [[ -z $problem ]] || fail profile "$problem" "$1"
  tell profiled "{\"result\": $(json_string "$6"), \"state\": \"passed\"}"
}

# An engine answers the call to stop once it has written its trace.
switch_profiler() {
  local address code
  is_engine || return 0
  find_address || return 0
  code=$(post "$seconds" "$address$path" --output /dev/null --write-out '%{http_code}' <<<'{}')
  [[ $code == 200 ]] || fail "$name" "answered $path with HTTP $code" "$name" "$node"
}
