# --- Who failed first ---
# The first report is often of a symptom. Unless it is sure, every node is asked what it sees.

declare -A log_tails=() # by the reporting rank and the program
accused=() accused_weight=-1 witnesses=0
heard_at=() clock=0 last_second=0

on_accusation() { # RANK WEIGHT NODE PROGRAM REASON [LOG]
  local lines reason=$5
  mapfile -t lines < <(printf '%s' "${log_tails[$1 $4]-}")
  log_tails[$1 $4]=''
  (($2 > accused_weight)) || return 0
  if ((accused_weight < 0)); then
    inquiry_ends=$((clock + 4))
    (($2 == 4)) || [[ $phase == check ]] || echo why >&"$to_nodes"
  elif (($2 == 2)); then
    # A frozen process has no words of its own, so the symptom stays.
    [[ $4 == "${accused[1]}" ]] && reason="${accused[2]}; $5" || reason="$5; it showed in ${accused[1]}: ${accused[2]}"
  fi
  accused_weight=$2 accused=("$3" "$4" "$reason" "${6-}" "${lines[@]}")
  if (($2 == 4)) || [[ $phase == check ]]; then close_inquiry; fi
}

close_inquiry() { ((${#accused[@]} == 0)) || end_with FAILED "${accused[@]}"; }

# The clock counts only the seconds that this script saw, so that a suspended job has lost none.
watch_nodes() {
  local rank who
  ((SECONDS != last_second)) || return 0
  last_second=$SECONDS clock=$((clock + 1))
  if ((${#accused[@]} > 0)); then
    ((clock < inquiry_ends)) || close_inquiry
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
