# --- The nodes' addresses ---

hosts=() chosen_nodes=()

# Exports ALL_IPS, in rank order.
find_addresses() {
  local addresses=() IFS=$' \t\n'
  mapfile -t hosts < <(timeout 30 scontrol show hostnames "${SLURM_JOB_NODELIST:-${SLURM_NODELIST-}}")
  unset NODE_RANK
  fit_allocation || return
  [[ -z ${ALL_IPS-} ]] || return 0
  [[ -z $node_interface ]] && resolve_hosts || ask_nodes || return
  IFS=,
  export ALL_IPS="${addresses[*]}"
}

# An allocation that was already held has a size, and counts of tasks, of its own.
fit_allocation() {
  local IFS=,
  [[ -n ${SLURM_JOB_ID-} ]] || end_with FAILED '' job.slurm "this shell is in no allocation; submit the job with its submit.sh" || return
  ((${#hosts[@]} == 0 || ${#hosts[@]} >= node_count)) ||
    end_with FAILED '' slurm "too few nodes: the job needs $node_count, and the allocation has ${#hosts[@]}" || return
  unset SLURM_{NTASKS,NPROCS,NTASKS_PER_NODE,DISTRIBUTION} "${!SLURM_CPU_BIND@}"
  # The shell that started this may itself be a step, which holds the resources.
  [[ -z ${SLURM_STEP_ID-} ]] || export SLURM_OVERLAP=1
  ((${#hosts[@]} > node_count)) || return 0
  hosts=("${hosts[@]:0:node_count}")
  chosen_nodes=("--nodelist=${hosts[*]}" "--ntasks=$node_count")
  srun_options+=("${chosen_nodes[@]}")
}

# False unless each name has one address. Many nodes know their own name as a loopback address.
resolve_hosts() {
  local address kind loopback=0
  while read -r address kind _; do
    [[ $kind == STREAM ]] || continue
    addresses+=("$address")
    [[ $address != 127.* ]] || loopback=$((loopback + 1))
  done < <(timeout 30 getent ahostsv4 "${hosts[@]}")
  ((${#addresses[@]} == node_count && (loopback == 0 || (loopback == node_count && node_count > 1))))
}

ask_nodes() {
  local rank address
  addresses=()
  while read -r rank address; do
    [[ $rank =~ ^[0-9]+$ && -n $address ]] && addresses[rank]=$address
  done < <(on_each_node bash "$RUN_DIR/server.sh" address)
  [[ $node_count != 1 || -n $node_interface ]] || : "${addresses[0]:=127.0.0.1}"
  for ((rank = 0; rank < node_count; rank++)); do
    [[ -n ${addresses[rank]-} ]] ||
      end_with FAILED "$rank" network "found no IPv4 address${node_interface:+ on $node_interface}; check network.interface" || return
  done
}
