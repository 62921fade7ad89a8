# --- Who failed first ---
# The first report is often of a symptom. Unless it is sure, every node is asked what it sees.

declare -A log_tails=() # by the reporting rank and the program
failure=() failure_weight=-1 answered_nodes=0
heard_at=() clock=0 last_second=0

# The failure of the greatest weight is the cause, and of those the first. runner/faults.py has the weights.
on_failure() { # RANK WEIGHT NODE PROGRAM REASON [LOG]
  local lines reason=$5
  mapfile -t lines < <(printf '%s' "${log_tails[$1 $4]-}")
  log_tails[$1 $4]=''
  (($2 > failure_weight)) || return 0
  if ((failure_weight < 0)); then
    answers_due=$((clock + 4))
    (($2 == 4)) || [[ $phase == check ]] || echo why >&"$to_nodes"
  elif (($2 == 2)); then
    # A frozen process has no words of its own, so the symptom stays.
    [[ $4 == "${failure[1]}" ]] && reason="${failure[2]}; $5" || reason="$5; it showed in ${failure[1]}: ${failure[2]}"
  fi
  failure_weight=$2 failure=("$3" "$4" "$reason" "${6-}" "${lines[@]}")
  if (($2 == 4)) || [[ $phase == check ]]; then settle_failure; fi
}

settle_failure() { ((${#failure[@]} == 0)) || end_with FAILED "${failure[@]}"; }

# Where no node has reported, the cause is in the output of srun or the container runtime.
# This runs outside the container, where Python may be missing or old. Then the last lines must do.
fail_launch() { # REASON
  local error
  [[ $state == RUNNING ]] || return 0
  error=$(printf '%s\n' "${first_words[@]}" "${last_words[@]}" |
    timeout 10 python3 -BES -X utf8 "$RUN_DIR/lib/runner" launch-error 2>/dev/null) || error=''
  end_with FAILED '' "$starter" "$1${error:+: $error}" '' "${last_words[@]}"
}

# The clock counts only the seconds that this script saw, so that a suspended job has lost none.
watch_nodes() {
  local rank who
  ((SECONDS != last_second)) || return 0
  last_second=$SECONDS clock=$((clock + 1))
  if ((${#failure[@]} > 0)); then
    ((clock < answers_due)) || settle_failure
    return 0
  fi
  for rank in "${!heard_at[@]}"; do
    ((clock - heard_at[rank] > stall_seconds + 1)) || continue
    ((rank == coordinator)) && who='the coordinator' || who='the node'
    end_with FAILED "$rank" server.sh "$who gave no sign of life for $stall_seconds s (timeouts.stall): it is frozen, or cut off from the network"
    deadline=$((SECONDS + 2)) # it will not obey
    return 0
  done
}
