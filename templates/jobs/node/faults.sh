# --- What became of a service ---

declare -A outcomes=() # of the services that have ended

# An engine may take many seconds to end after a process of it has died, so its log is watched too.
watch_logs() {
  local engines=()
  for_my_services add_engine
  ((${#engines[@]} == 0)) || start_child .logs runner watch-logs "${engines[@]}"
}

add_engine() { ! is_engine || engines+=("$name"); }

has_ended() { # NAME
  local step_outcome
  [[ -z ${outcomes[$1]-} ]] || return 0
  ! kill -0 "${children[$1]}" 2>/dev/null || return 1
  reap "${children[$1]}"
  outcomes[$1]=$step_outcome
}

check_child() { # NAME
  has_ended "$1" || return 0
  # When Slurm ends a job it signals every process, and this shell's turn may be a moment later.
  pause 0.1
  report_services "$1" || fail "$1" "${outcomes[$1]}"
  await_verdict 1
}

# The runner reads their logs, and reports those that have a fault.
report_services() { # NAME...
  local name words=()
  for name; do
    [[ $name != .* ]] || continue
    has_ended "$name"
    words+=("$name" "${children[$name]}" "${outcomes[$name]-}")
  done
  runner report-services "${words[@]}" </dev/null
}

# The launcher asks `why` when it knows only of a symptom.
answer_why() {
  report_services "${!children[@]}"
  tell answered
}
