# shellcheck shell=bash disable=SC2034,SC2154
# --- Keeping clear of other jobs ---
# The guard holds this node's claims on ports and GPUs. If this shell is killed, it ends the programs.

port=() # where each planned port is in this run
guard_input=''

start_guard() {
  coproc guard { exec "$python" -BS -X utf8 "$RUN_DIR/lib/runner" guard; }
  guard_input=${guard[1]}
}

# Sets `answer` to a list of words.
ask_guard() { # WORD...
  local verdict='' rest=''
  echo "$*" >&"$guard_input" && read -r -u "${guard[0]}" verdict rest
  [[ $verdict == yes ]] || fail preflight "${rest:-the guard of this node has ended}"
  read -r -a answer <<<"$rest"
}

tell_guard_children() {
  [[ -z $guard_input ]] || ! kill -0 "${guard_PID-}" 2>/dev/null || echo "children ${children[*]}" >&"$guard_input"
}

# Sets PORT_OFFSET and `port`. All nodes need the same, so only a launcher can move the ports of several.
claim_ports() {
  local answer pair least=0 word=again search=stay
  ((node_count > 1 && !(supervised && ${shares_nodes:-0}))) || search=move
  while [[ $word == again ]]; do
    ask_guard ports "$least" "$search"
    [[ $node_count != 1 && $search == move ]] || break
    tell offset "${answer[0]}"
    word=''
    while [[ -z $word ]]; do word=$(hear 1) || word='again 0' search=stay; done # srun may pass no input
    [[ $word != stop ]] || exit 0
    read -r word least <<<"$word"
  done
  export PORT_OFFSET=${answer[0]}
  for pair in "${answer[@]:1}"; do port[${pair%=*}]=${pair#*=}; done
  entry_port=${port[entry_port]}
  ((NODE_RANK != coordinator)) || tell record "$NODE_RANK" portOffset "$PORT_OFFSET"
  ((NODE_RANK != coordinator || PORT_OFFSET == 0)) || say "a planned port is in use, so this run's are $PORT_OFFSET higher"
}

# Under Slurm, a job has been granted its own.
claim_gpus() {
  local answer
  [[ -z ${SLURM_PROCID-} && $node_count == 1 ]] || return 0
  ask_guard gpus
  ((${#answer[@]} == 0)) || granted_gpus=("${answer[@]}")
}

# A program that knows nothing of claims may have taken a port while an engine loaded.
prove_listeners() {
  local probes=()
  for_my_services add_probe
  ((${#probes[@]} == 0)) || run_task refuse_strangers "${probes[@]}"
}

# A recipe's own service may have a daemon listen for it, as `docker run` does.
add_probe() {
  local address
  [[ $command == service-* ]] || ! find_address || probes+=("$name" "${children[$name]}" "$address")
}

refuse_strangers() { # [NAME PID ADDRESS:PORT]...
  local found seconds=$((NODE_RANK == coordinator ? 5 : ready_seconds + 60))
  found=$(runner find-stranger "$seconds" "$@") || fail server.sh "cannot tell which programs listen on the job's ports"
  [[ -z $found ]] || fail "${found%% *}" "${found#* }" "${found%% *}"
}
