# shellcheck shell=bash disable=SC2034,SC2154
# --- Starting, watching and stopping programs ---

declare -A children=() # the pid of each program that must stay alive
grace_ticks=30         # tenths of a second between TERM and KILL
mark=RIGSMITH_NODE=$$.$RANDOM$RANDOM

# Each child leads a process group, so that its own workers can be stopped with it.
start_child() { # NAME COMMAND...
  set -m
  "${@:2}" </dev/null &
  set +m
  children[$1]=$!
}

# COMMAND must end in an exec, so that the pid that is watched is the program's own.
start_service() { start_child "$1" exec_logged "$@"; }
exec_logged() { "${@:2}" >>"logs/$1.log" 2>&1; }
exec_in_job_env() { exec env "${job_env[@]}" "$@"; }

# Runs a program to its end. On failure, step_outcome says what happened.
run_step() { # NAME SECONDS COMMAND...
  local deadline=$((SECONDS + $2)) pid
  start_service "$1" "${@:3}"
  pid=${children[$1]}
  while kill -0 "$pid" 2>/dev/null && ((SECONDS <= deadline)); do pause 0.05; done
  unset "children[$1]"
  if kill -0 "$pid" 2>/dev/null; then
    { kill -KILL -- "-$pid" && wait "$pid"; } 2>/dev/null
    step_outcome="timed out after $2 s"
    return 1
  fi
  reap "$pid"
}

reap() { # PID
  wait "$1" 2>/dev/null
  local status=$?
  step_outcome="exited with status $status"
  ((status <= 128 || status > 192)) || step_outcome="was killed by signal $(kill -l "$status")"
  return "$status"
}

watch_children() {
  local name
  while pause 0.1; do
    for name in "${!children[@]}"; do
      if [[ $name != coordinator ]] && ! kill -0 "${children[$name]}" 2>/dev/null; then
        reap "${children[$name]}"
        # When Slurm ends a job it signals every process, and this shell's turn may be a moment later.
        pause 0.1
        fail "$name" "$step_outcome" "$name"
      fi
    done
    if [[ -n ${children[coordinator]-} ]] && ! kill -0 "${children[coordinator]}" 2>/dev/null; then
      reap "${children[coordinator]}" || exit 1
      return
    fi
  done
}

# For a subshell that starts programs of its own. They have nothing to save, so they get no grace.
adopt_no_children() {
  children=() grace_ticks=0 listening=0
  trap stop_children EXIT
  trap 'stop_children; exit 143' TERM
}

stop_children() {
  trap '' TERM INT HUP
  kill -TERM -- "${children[@]/#/-}"
  while ((grace_ticks-- > 0)) && kill -0 "${children[@]}"; do sleep 0.1; done
  kill -KILL -- "${children[@]/#/-}"
} 2>/dev/null

# A daemon leaves its process group, but keeps the mark that it inherited.
stop_node() {
  local file variables
  stop_children
  for file in /proc/[0-9]*/environ; do
    mapfile -d '' variables <"$file" || continue
    [[ " ${variables[*]} " != *" $mark "* ]] || kill -KILL "${file//[!0-9]/}"
  done
  # Docker runs this as root, and the files are the submitter's.
  [[ $EUID != 0 || -O ${RUN_DIR:-/} ]] || chown -hR --reference="$RUN_DIR" -- "$RUN_DIR"
} 2>/dev/null
