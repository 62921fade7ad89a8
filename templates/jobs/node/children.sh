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
  tell_guard_children
}

# Becomes the loaded command, so that the pid that is watched is its own. Its log opens with its command line.
exec_logged() { # NAME
  local word line='$'
  set +x
  exec >>"logs/$1.log" 2>&1 || exit
  for word in "${argv[@]}"; do
    if [[ $word =~ ^[[:alnum:]_./:=,@%+-]+$ ]]; then line+=" $word"; else line+=" ${word@Q}"; fi
  done
  line=$(without_secrets <<<"$line")
  printf '%s\n' "$line"
  "$via" "${argv[@]}"
}

# The shell sets the variables, since every user of the node can read the arguments of `env`.
# It keeps to positional parameters, as a recipe's variable may have the name of any other.
exec_in_env() { # WORD...
  set +x -- "${env[@]}" -- "${env[@]}" -- "$@"
  unset -v env argv
  while [[ $1 != -- ]]; do
    [[ $1 != --unset=* ]] || unset -v "${1#*=}"
    shift
  done
  shift
  while [[ $1 != -- ]]; do
    if [[ $1 == --unset=* ]]; then
      :
    elif unset -v "${1%%=*}" 2>/dev/null; then
      export "${1?}"
    else
      RIGSMITH_READ_ONLY+=("$1") # such as UID
    fi
    shift
  done
  exec ${RIGSMITH_READ_ONLY:+env "${RIGSMITH_READ_ONLY[@]}"} "${@:2}"
}

# Runs the loaded command to its end. On failure, step_outcome says what happened.
run_to_end() { # NAME SECONDS
  local - deadline=$((SECONDS + $2)) pid
  start_child "$1" exec_logged "$1"
  set +x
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

# Runs the runner, while this shell watches the services.
run_task() { # ARGUMENT...
  start_child .task runner "$@"
  watch_children
  unset 'children[.task]'
  tell_guard_children
}

# Returns when the task has passed. A name with a dot is a task's, which reports its own failure.
watch_children() {
  local - name
  set +x
  while pause 0.1; do
    show_life
    for name in "${!children[@]}"; do
      [[ $name == .* ]] || check_child "$name"
    done
    for name in .logs .task; do
      if [[ -n ${children[$name]-} ]] && ! kill -0 "${children[$name]}" 2>/dev/null; then
        reap "${children[$name]}" && return
        (($? == 1)) || fail runner "$step_outcome"
        await_verdict 1
      fi
    done
  done
}

stop_children() {
  trap '' TERM INT HUP
  kill -TERM -- "${children[@]/#/-}"
  kill -CONT -- "${children[@]/#/-}"
  while ((grace_ticks-- > 0)) && kill -0 "${children[@]}"; do sleep 0.1; done
  kill -KILL -- "${children[@]/#/-}"
} 2>/dev/null

# A daemon leaves its process group, but keeps the mark that it inherited.
stop_node() {
  local file variables
  set +x
  stop_children
  for file in /proc/[0-9]*/environ; do
    mapfile -d '' variables <"$file" || continue
    [[ " ${variables[*]} " != *" $mark "* ]] || kill -KILL "${file//[!0-9]/}"
  done
  # Docker runs this as root, and the files are the submitter's.
  [[ $EUID != 0 || -O ${RUN_DIR:-/} ]] || chown -hR --reference="$RUN_DIR" -- "$RUN_DIR"
} 2>/dev/null
