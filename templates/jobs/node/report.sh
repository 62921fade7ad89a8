# --- Talking to the launcher ---
# This script's output goes to job.slurm or run.sh, and their words come to every node's input,
# so nothing waits for a shared file system. Started by hand, the script only prints.

supervised=${RIGSMITH_SUPERVISED:-0}
listening=0

say() { printf '%(%F %T)T [node %s] %s\n' -1 "$NODE_RANK" "$*"; }

tell() { # EVENT FIELD...
  local - IFS=$'\x1f'
  set +x
  ((!supervised)) || printf '@rigsmith\x1f%s\x1f%s\n' "$NODE_RANK" "${*//$'\n'/ }"
}

# The runner adds the end of the log.
fail() { # PROGRAM REASON [LOG]
  if [[ -n ${3-} ]] && runner report "$@" </dev/null; then
    :
  elif ((supervised)); then
    # srun splits lines of more than 1,000 bytes or so.
    tell failed 0 "$NODE_RANK" "$1" "${2:0:800}"
  else
    echo "FAILED on node $NODE_RANK: $1: $2" >&2
  fi
  await_verdict 1
}

# Tells the launcher that this node is not frozen.
show_life() {
  ((SECONDS >= ${next_sign:-0})) || return 0
  next_sign=$((SECONDS + (stall_seconds < 100 ? 1 : 5)))
  tell alive
}

# No node loads weights until all have passed their checks, unless one is slow to start.
wait_for_all_nodes() {
  ((supervised)) || return 0
  local word
  tell checked
  word=$(hear 20) && listening=1
  [[ $word != stop ]] || exit 0
  # srun may pass no input. Without srun, run.sh has been killed, and a container outlives it.
  ((listening)) || [[ -n ${SLURM_PROCID-} ]] || exit 1
}

# Prints the launcher's next word, if one comes in time. False once the input is closed.
# Only for a subshell, because bash can abandon a trap that interrupts `read -t`, or crash in it.
hear() { # SECONDS
  read -r -t "$1" word || (($? > 128)) || exit
  echo "${word-}"
}

# Sleeps. The launcher ends the run by closing the input.
pause() { # SECONDS
  local word=''
  if ((listening)); then word=$(hear "$1") || exit 0; else sleep "$1"; fi
  [[ $word != why ]] || answer_why
} 2>/dev/null

finish() {
  say "finished; results are in $RUN_DIR"
  tell finished
  await_verdict 0
}

# The services stay up until the launcher has decided, so that no other node takes their end for a fault.
await_verdict() { # STATUS
  local tick
  for ((tick = 0; listening && tick < 40; tick++)); do pause 0.1; done
  exit "$1"
}
