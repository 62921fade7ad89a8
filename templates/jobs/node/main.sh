# --- How a node runs ---

main() {
  [[ ${1-} != exec ]] || exec_step "${@:2}"
  answer_help "$@"
  if [[ ${1-} == address ]]; then
    echo "${SLURM_PROCID:-0} $(own_address)"
    return
  fi
  refuse_arguments "$@"
  start_trace
  export "${mark?}"
  trap stop_node EXIT
  # A signal that lands as the exit trap begins would cut that trap short, so these clean up too.
  trap 'stop_node; exit 143' TERM HUP
  trap 'stop_node; exit 130' INT
  # Slurm's `signal` option warns every process, and each inherits this.
  trap '' USR1 USR2

  find_my_place
  check_basics
  start_guard
  claim_ports
  ! declare -F setup::command >/dev/null || run_setup
  check_node
  check_resumed
  keep_caches
  wait_for_all_nodes

  ready_deadline=$((SECONDS + ready_seconds))
  watch_logs
  for_my_services start_service
  runner record-node
  record_power
  run_node
  ((NODE_RANK == coordinator)) || watch_children
  finish
}

find_my_place() {
  NODE_RANK=${NODE_RANK:-${SLURM_PROCID:-0}}
  [[ $NODE_RANK =~ ^(0|[1-9][0-9]*)$ && $NODE_RANK -lt $node_count ]] ||
    fail server.sh "NODE_RANK is '$NODE_RANK', but the job's ranks are 0 to $((node_count - 1))"
  ((node_count > 1)) || : "${ALL_IPS:=127.0.0.1}"
  IFS=, read -r -a node_ips <<<"${ALL_IPS-}"
  ((${#node_ips[@]} >= node_count)) ||
    fail server.sh "ALL_IPS lists ${#node_ips[@]} addresses, but the job has $node_count nodes"
  NODE_IP=${node_ips[NODE_RANK]}
  export NODE_EXTERNAL_IP=$NODE_IP
  # The programs of one node need no more than loopback.
  ((node_count > 1)) || NODE_IP=127.0.0.1 ALL_IPS=127.0.0.1 node_ips=(127.0.0.1) node_interface=lo
  rdma_ports=$(list_rdma_ports)
  # Bash keeps inherited values of these, which describe the machine that the job came from.
  HOSTNAME=${SLURMD_NODENAME:-$(</proc/sys/kernel/hostname)} HOSTTYPE=${BASH_VERSINFO[5]%%-*}
  : "${node_interface:=$(interface_towards "$NODE_IP")}"

  if ((supervised)); then
    cd -- "$job_folder" && RUN_DIR=$PWD
  else
    enter_new_run_dir "$job_folder"
  fi || fail server.sh "cannot make a run folder in ${BENCHMARK_LOGS_DIR:-$logs_dir}"
  export NODE_RANK NODE_IP ALL_IPS HOSTNAME RUN_DIR MODEL_DIR=${MODEL_DIR:-$model_path}
  # A site's web proxy must not get between the nodes.
  if [[ -n ${http_proxy-}${HTTP_PROXY-} ]]; then
    export no_proxy="localhost,127.0.0.1,$ALL_IPS,${no_proxy:-${NO_PROXY-}}"
    export NO_PROXY=$no_proxy
  fi
  say "$HOSTNAME is $NODE_IP on $node_interface; logs are in $RUN_DIR/logs"
}

run_setup() {
  load_command setup
  run_to_end "setup-$NODE_RANK" "$ready_seconds" || fail setup.sh "$step_outcome" "setup-$NODE_RANK"
}
