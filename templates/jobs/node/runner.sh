# --- Calling the runner ---

python=''

runner() { "$python" -BS -X utf8 "$RUN_DIR/lib/runner" "$@"; }

without_secrets() { if [[ -n $python ]]; then runner hide; else cat; fi; }

# A check that the job's engine, router or client has brought. The runner reports its failure.
check() { runner call "$@" || await_verdict 1; } # MODULE.FUNCTION ARGUMENT...

# With its command loaded.
describe_service() { # RUNNER_COMMAND NAME
  (set +x && exec_in_env "$(type -P cat)" /proc/self/environ | runner "$1" "$2" "$node_interface" "${argv[@]}")
}

# What a resumed run keeps must have been measured on the like of this node.
check_resumed() {
  [[ -f resume.json ]] || return 0
  runner check-resumed-node "${granted_gpus[@]}" </dev/null || await_verdict 1
  for_my_services check_resumed_service
}

check_resumed_service() { # [NAME=VALUE...] [FLAG...]
  load_command "$command" "$@"
  describe_service check-resumed-service "$name" || await_verdict 1
}

# All that follows the start of this node's services. On the coordinator, that is the job's steps.
run_node() {
  local listeners=()
  for_my_services add_listener
  export RIGSMITH_BASH=$BASH RIGSMITH_INTERFACE=$node_interface
  run_task run-node $((ready_deadline - SECONDS)) "${listeners[@]}"
}

# A recipe's own service may have a daemon listen for it, as `docker run` does.
add_listener() { [[ $command == service-* ]] || listeners+=("$name" "${children[$name]}"); }

# How the runner starts a step's command: in a shell of its own, which the node has told its place.
exec_step() { # COMMAND LOG [NAME=VALUE...] [FLAG...]
  python=$(type -P python3) node_interface=$RIGSMITH_INTERFACE
  IFS=, read -r -a node_ips <<<"$ALL_IPS"
  read_ports
  load_command "$1" "${@:3}"
  [[ -z ${RIGSMITH_HOOK-} ]] || via=exec_hooked
  exec_logged "$2"
}

# The recipe may set PYTHONPATH too, so the hook joins it last.
exec_hooked() { # WORD...
  export RIGSMITH_COMMAND_LINE=$line
  # shellcheck disable=SC2016
  exec_in_env "$BASH" -c 'PYTHONPATH=$0${PYTHONPATH:+:$PYTHONPATH} exec "$@"' "$RUN_DIR/lib/hook" "$@"
}
