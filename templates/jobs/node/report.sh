# shellcheck shell=bash disable=SC2034,SC2154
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

phase() { # NAME NEWS
  current_phase=$1
  tell phase "$1"
  say "$2"
}

fail() { # PROGRAM REASON [LOG [NODE]]
  local log=${3:+${RUN_DIR-}/logs/$3.log} node=${4:-$NODE_RANK} line lines=()
  [[ ! -r $log ]] || mapfile -t lines < <(end_of_log "$log")
  [[ ${lines[0]-} != '$ '* ]] || lines=("${lines[@]:1}") # the command line
  if ((supervised)); then
    for line in "${lines[@]}"; do tell log "$line"; done
    tell failed "$node" "$1" "$2" "$log"
  else
    printf '%s\n' "FAILED on node $node: $1: $2" ${log:+"The end of $log:"} "${lines[@]}" >&2
  fi
  exit 1
}

# As plain ASCII without colours. Progress bars rewrite their line, and srun splits long ones.
end_of_log() {
  local line
  tail -c 65536 -- "$1" | tr '\r\t' '\n ' | tr -cd '\n\033 -~' | tr -s '\n' | tail -n 20 | cut -c -400 |
    while IFS= read -r line || [[ -n $line ]]; do
      while [[ $line =~ $'\e'(\[[0-9\;]*[A-Za-z])? ]]; do line=${line/"${BASH_REMATCH[0]}"/}; done
      printf '%s\n' "$line"
    done
}

# When a client fails because a server died, the death is the cause: give its node time to report it.
await_worse_news() { sleep 0.5; }

# No node loads weights until all have passed their checks, unless one is slow to start.
wait_for_all_nodes() {
  ((supervised)) || return 0
  local word
  tell checked
  word=$(hear 20) && listening=1
  [[ $word != stop ]] || exit 0
}

# Prints the launcher's next word, if one comes in time. False once the input is closed.
# In a subshell, because bash can abandon a trap that interrupts `read -t`, or crash in it.
hear() ( # SECONDS
  read -r -t "$1" word || (($? > 128)) || exit
  echo "${word-}"
)

# Sleeps. The launcher ends the run by closing the input.
pause() { # SECONDS
  if ((listening)); then hear "$1" >/dev/null || exit 0; else sleep "$1"; fi 2>/dev/null
}

# The engines stay up until the launcher knows, so that no other node takes their end for a fault.
finish() {
  local tick
  say "finished; results are in $RUN_DIR"
  tell finished
  for ((tick = 0; listening && tick < 30; tick++)); do pause 0.1; done
}
