# shellcheck shell=bash disable=SC2034,SC2154
# --- The nodes' addresses ---

hosts=()

# Exports ALL_IPS, in rank order.
find_addresses() {
  local addresses=() IFS=$' \t\n'
  mapfile -t hosts < <(timeout 30 scontrol show hostnames "${SLURM_JOB_NODELIST:-${SLURM_NODELIST-}}")
  unset NODE_RANK
  [[ -z ${ALL_IPS-} ]] || return 0
  [[ -z $node_interface ]] && resolve_hosts || ask_nodes || return
  IFS=,
  export ALL_IPS="${addresses[*]}"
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
  done < <(timeout 60 srun "--nodes=$node_count" --ntasks-per-node=1 bash "$RUN_DIR/server.sh" address </dev/null)
  [[ $node_count != 1 || -n $node_interface ]] || : "${addresses[0]:=127.0.0.1}"
  for ((rank = 0; rank < node_count; rank++)); do
    [[ -n ${addresses[rank]-} ]] ||
      end_with FAILED "$rank" network "found no IPv4 address${node_interface:+ on $node_interface}; check network.interface" || return
  done
}
