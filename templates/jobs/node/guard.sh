# --- Keeping clear of other jobs ---
# The guard holds this node's claims on ports and GPUs. If this shell is killed, it ends the programs.

port=() # where each planned port is in this run
guard_input=''

start_guard() {
  coproc guard { exec "$python" -BS -X utf8 "$RUN_DIR/lib/runner" guard; }
  guard_input=${guard[1]}
  disown # or bash would announce its end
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
  local answer least=0 word=again search=stay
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
  export PORT_OFFSET=${answer[0]} RIGSMITH_PORTS=${answer[*]:1}
  read_ports
  ((NODE_RANK != coordinator)) || tell record "$NODE_RANK" portOffset "$PORT_OFFSET"
  ((NODE_RANK != coordinator || PORT_OFFSET == 0)) || say "a planned port is in use, so this run's are $PORT_OFFSET higher"
}

read_ports() {
  local pair
  for pair in $RIGSMITH_PORTS; do port[${pair%=*}]=${pair#*=}; done
}

# Under Slurm, a job has been granted its own.
claim_gpus() {
  local answer
  [[ -z ${SLURM_PROCID-} && $node_count == 1 ]] || return 0
  ask_guard gpus
  ((${#answer[@]} == 0)) || granted_gpus=("${answer[@]}")
}
