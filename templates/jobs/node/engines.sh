# shellcheck shell=bash disable=SC2034,SC2154
# --- Engines and sidecars ---

# Calls VISITOR for each line of the table, with the columns as variables and the flags as arguments.
for_all_processes() { # VISITOR
  local visitor=$1 only_node=${2-}
  processes
}

for_my_processes() { for_all_processes "$1" "$NODE_RANK"; }

process() {
  local node=$1 name=$2 role=$3 gpus=$4 http_port=$5 sidecar_port=$6 nixl_port=$7 internal_port=$8 rpc_port=$9 master_port=${10}
  [[ -n $only_node && $node != "$only_node" ]] || "$visitor" "${@:11}"
}

start_engine() { # FLAG...
  local index devices='' own_env=()
  for index in ${gpus//,/ }; do devices+=,${granted_gpus[index]:-$index}; done
  own_env+=("CUDA_VISIBLE_DEVICES=${devices#,}")
  [[ $nixl_port == - ]] || own_env+=("VLLM_NIXL_SIDE_CHANNEL_HOST=$NODE_IP" "VLLM_NIXL_SIDE_CHANNEL_PORT=$nixl_port")
  [[ $internal_port == - ]] || own_env+=("VLLM_PORT=$internal_port")

  "${role}_settings"
  say "starting $name on GPUs ${devices#,}"
  start_service "vllm-$name" exec env --unset=VLLM_PORT "${own_env[@]}" env "${engine_env[@]}" \
    vllm serve "$MODEL_DIR" "${engine_flags[@]}" "$@"
  [[ $sidecar_port == - ]] || start_service "pd-sidecar-$name" exec_in_job_env \
    pd-sidecar "--port=$sidecar_port" "$sidecar_engine_flag=$http_port" "${sidecar_flags[@]}"
}

wait_for_engine() {
  [[ $http_port == - ]] || wait_for "vllm-$name" "$node" "http://${node_ips[node]}:$http_port/health"
  [[ $sidecar_port == - ]] || wait_for "pd-sidecar-$name" "$node" "http://${node_ips[node]}:$sidecar_port/health"
}
