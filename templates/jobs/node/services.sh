# shellcheck shell=bash disable=SC2034,SC2154
# --- Services ---

awaited='' # the commands whose services are known to be ready

# Calls VISITOR for each line of the table, with the columns as variables and the rest as arguments.
for_services() { # VISITOR [NODE]
  local visitor=$1 only_node=${2-}
  services
}

for_my_services() { for_services "$1" "$NODE_RANK"; }

service() {
  local node=$1 name=$2 command=$3 gpus=$4 ports=$5 ready=$6 after=$7
  [[ -z $only_node || $node == "$only_node" ]] || return 0
  [[ ! $ready =~ ^([^:]+):([0-9]+)(.*) ]] || ready=${BASH_REMATCH[1]}:${port[BASH_REMATCH[2]]}${BASH_REMATCH[3]}
  "$visitor" "${@:8}"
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

# For a visitor: sets `address` to the host and port of its service's probe. False without one.
find_address() {
  address=${ready/#node:/${node_ips[node]}:} address=${address%%/*}
  [[ $ready != - ]]
}

start_service() { # [NAME=VALUE...] [FLAG...]
  local index devices=''
  if [[ $after != - ]]; then
    run_task await_services "$after"
    awaited+=,$after
  fi
  load_command "$command" "$@"
  if [[ $gpus != - ]]; then
    for index in ${gpus//,/ }; do devices+=,${granted_gpus[index]:-$index}; done
    env+=("CUDA_VISIBLE_DEVICES=${devices#,}")
  fi
  call_hook "$command" prepare
  say "starting $name${devices:+ on GPUs ${devices#,}}"
  record_service "$name"
  start_child "$name" exec_logged "$name"
  ! is_engine || follow_log "$name"
}

# Waits for the services of these commands. With none, for all.
await_services() { # COMMAND,...
  local wanted=$1 late="was not ready within $ready_seconds s"
  for_services await_service
}

check_services_answer() {
  local wanted='' awaited='' ready_deadline=$((SECONDS + 10)) late="stopped answering during the sweep"
  for_services await_service
}

await_service() {
  [[ $ready != - && ,${wanted:-$command}, == *,"$command",* && $awaited, != *,"$command",* ]] || return 0
  local - target=${ready/#node:/${node_ips[node]}:}
  set +x
  until answers "$target"; do
    ((SECONDS <= ready_deadline)) || fail "$name" "$late: $(diagnose_connection "http://$target")" "$name" "$node"
    sleep 0.2
  done
}

# For a front end's `await_front_end`: repeats a call until it passes. It may say in `lacking` what it waits for.
await_call() { # SERVICE FUNCTION [ARGUMENT...]
  local - lacking=''
  set +x
  until "${@:2}"; do
    ((SECONDS <= ready_deadline)) || fail "$1" "was not ready within $ready_seconds s${lacking:+: $lacking}" "$1"
    sleep 0.2
  done
}

answers() { # ADDRESS:PORT[/PATH] [SECONDS]
  if [[ $1 == */* ]]; then
    fetch "${2:-5}" --fail --output /dev/null "http://$1"
  else
    timeout "${2:-5}" "$BASH" -c ": <>/dev/tcp/${1/://}" 2>/dev/null
  fi
}
