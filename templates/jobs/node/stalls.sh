# shellcheck shell=bash disable=SC2034,SC2154
# --- Stalls, watched from the coordinator ---

watch_for_stalls() {
  local every=$((stall_seconds / 20)) patience=$((stall_seconds / 4)) clock=0 still_since=0 began spent sights sight
  local -A answered_at=() moved_at=() waiting_since=() progress_of=() nudged_at=()
  set +x
  every=$((every < 1 ? 1 : every > 30 ? 30 : every)) patience=$((patience < 2 ? 2 : patience > 30 ? 30 : patience))
  while began=$SECONDS && { sleep "$every"; } 2>/dev/null; do
    mapfile -t sights < <(for_services look_at_service && wait)
    # A job that was suspended has lost no time.
    spent=$((SECONDS - began)) clock=$((clock + (spent > every + patience + 2 ? every : spent)))
    # shellcheck disable=SC2086
    for sight in "${sights[@]}"; do judge_sight $sight; done
    nudge_when_still
    # Later than an engine's own turn, which names a better cause.
    ! is_nudged .entry || ((clock - ${nudged_at[.entry]} < stall_seconds + 2 * every)) ||
      fail "$entry_program" "gave a request no answer for $stall_seconds s (timeouts.stall)" "$entry_service"
  done
}

# Prints NAME NODE PROBE and `silent`, `answers`, or an engine's requests and a mark of its progress.
look_at_service() {
  local target=${ready/#node:/${node_ips[node]}:} address metrics
  local -A figures=()
  find_address || return 0
  if ! answers "$target" "$patience"; then
    echo "$name $node $target silent"
  elif is_engine && metrics=$(fetch "$patience" --fail "http://$address/metrics") &&
    read_figures <<<"$metrics" && [[ -n ${figures[generated]-} ]]; then
    echo "$name $node $target ${figures[requests]:-0} ${figures[generated]},${figures[transfers]-}${figures[activity]-}"
  else
    echo "$name $node $target answers"
  fi &
}

judge_sight() { # NAME NODE PROBE STATE [PROGRESS]
  local work="$4 requests"
  if [[ $4 == silent ]]; then
    ((clock - ${answered_at[$1]:-0} < stall_seconds)) ||
      fail "$1" "has not answered for $stall_seconds s (timeouts.stall): $(diagnose_connection "http://$3")" "$1" "$2"
    return
  fi
  answered_at[$1]=$clock
  [[ $4 != answers ]] || return 0
  if [[ $5 != "${progress_of[$1]-}" ]]; then
    progress_of[$1]=$5 moved_at[$1]=$clock waiting_since[$1]=$clock still_since=$clock
  elif (($4 > 0)) || is_nudged "$1"; then
    (($4 > 1)) || work='a request'
    ((clock - ${waiting_since[$1]} < stall_seconds)) ||
      fail "$1" "stalled: it has $work, and moved no token for $stall_seconds s (timeouts.stall)" "$1" "$2"
  else
    waiting_since[$1]=$clock
  fi
}

# An engine that froze while idle counts no request, and a frozen router hides them, so each gets one to answer.
# Beside a client, only once no engine moves, so that nothing that is measured is disturbed.
nudge_when_still() {
  local name target requests is_idle=1 quiet=$((stall_seconds / 4 + 1))
  ((${#moved_at[@]} > 0)) && ((${#step_commands[@]} == 0 || clock - still_since >= quiet)) || return 0
  for sight in "${sights[@]}"; do
    read -r name _ target requests _ <<<"$sight"
    [[ $requests != [1-9]* ]] || is_idle=0
    [[ $requests != 0 ]] || ((${hides_engines:-0} || clock - ${moved_at[$name]} < quiet)) || nudge "$name" "${target%%/*}"
  done
  # Its token would pass for progress in an engine whose own requests are stuck.
  ((!is_idle || clock - still_since < quiet)) || nudge .entry "127.0.0.1:$entry_port"
}

nudge() { # NAME ADDRESS:PORT
  ! is_nudged "$1" || return 0
  nudged_at[$1]=$clock
  start_child "$1" send_nudge "$2"
}

send_nudge() { request_with '"prompt":"Hello","max_tokens":1' | post $((3 * stall_seconds + 10)) "$1/v1/completions" --output /dev/null; }

is_nudged() { # NAME
  [[ -n ${children[$1]-} ]] || return 1
  kill -0 "${children[$1]}" 2>/dev/null || { unset "children[$1]" && return 1; }
}
