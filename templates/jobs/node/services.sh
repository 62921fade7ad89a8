# --- Services ---

# Calls VISITOR for this node's lines of the table, with the columns as variables and the rest as arguments.
for_my_services() { # VISITOR
  local visitor=$1
  services
}

service() {
  local node=$1 name=$2 command=$3 gpus=$4 ports=$5 ready=$6 after=$7
  [[ $node != "$NODE_RANK" ]] || "$visitor" "${@:8}"
}

# Sets argv and env to a command's, with a service's or a step's own words added.
load_command() { # COMMAND [NAME=VALUE...] [FLAG...]
  local - engine_env job_env
  set +x
  via=exec_in_env
  shared_env
  "$1::command"
  shift
  while [[ ${1-} =~ ^[A-Za-z_][A-Za-z0-9_]*= ]]; do env+=("$1") && shift; done
  argv+=("$@")
}

call_hook() { # COMMAND HOOK [ARGUMENT...]
  ! declare -F "$1::$2" >/dev/null || "$1::$2" "${@:3}"
}

# For a visitor: whether its service runs the model.
is_engine() { [[ " ${engine_commands[*]} " == *" $command "* ]]; }

start_service() { # [NAME=VALUE...] [FLAG...]
  local index devices=''
  [[ $after == - ]] || run_task await-before $((ready_deadline - SECONDS)) "$name"
  load_command "$command" "$@"
  if [[ $gpus != - ]]; then
    for index in ${gpus//,/ }; do devices+=,${granted_gpus[index]:-$index}; done
    env+=("CUDA_VISIBLE_DEVICES=${devices#,}")
  fi
  call_hook "$command" prepare
  say "starting $name${devices:+ on GPUs ${devices#,}}"
  describe_service record-service "$name"
  start_child "$name" exec_logged "$name"
}
