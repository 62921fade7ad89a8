# --- Checks before any weights load ---

# Before the set-up script, which gets the same variables.
check_basics() {
  python3 -Ic 'import sys; sys.exit(sys.version_info < (3, 9))' 2>/dev/null ||
    fail preflight "python3 is not on PATH, or is older than 3.9"
  python=$(type -P python3)
  ! find_unset "${needed_variables[@]}" ||
    fail preflight "the recipe expands $unset_names here; export it, or give a default as in \${NAME:-default}"
}

check_node() {
  local name
  # A full disk or a spent quota shows only on a real write.
  echo "$HOSTNAME $NODE_IP $node_interface" >"logs/node-$NODE_RANK.log" ||
    fail preflight "cannot write to $RUN_DIR/logs"
  # Anything but an absolute path may be a name for the engine to download.
  [[ $MODEL_DIR != /* ]] || check_model
  raise_open_files
  count_gpus
  for_my_services check_service
  claim_gpus
  ((NODE_RANK == coordinator)) || return 0
  for name in "${step_commands[@]}"; do check_command "$name"; done
}

check_model() {
  local file
  [[ -f $MODEL_DIR && -r $MODEL_DIR || -r $MODEL_DIR/. ]] ||
    fail preflight "cannot read the model at $MODEL_DIR; set model.path or MODEL_DIR"
  # The files of a Hugging Face snapshot are links, whose targets a container may not see.
  for file in "$MODEL_DIR"/*.{json,safetensors}; do
    [[ -r $file || ! -e $file && ! -L $file ]] || fail preflight "cannot read the model's $file"
  done
}

check_service() {
  [[ $gpus == - || -z $gpu_count || ${gpus##*,} -lt $gpu_count ]] ||
    fail preflight "$name needs GPUs $gpus, but this node has $gpu_count"
  check_command "$command"
}

check_command() { # COMMAND
  load_command "$1"
  [[ $via != exec_in_env ]] || (set +x && exec_in_env "$BASH" -c $'type -P -- "$0"' "${argv[0]}") >/dev/null ||
    fail preflight "${argv[0]} is not on PATH"
  call_hook "$1" check
}

raise_open_files() {
  local limit
  limit=$(ulimit -Hn)
  ulimit -Sn "$limit" 2>/dev/null || limit=$(ulimit -Sn)
  [[ $limit == unlimited || $limit -ge $open_files ]] ||
    fail preflight "the limit on open files is $limit, but the peak concurrency needs $open_files file descriptors"
}

# Sets granted_gpus to those that the job was given, gpu_listing, and gpu_count where it can be told.
count_gpus() {
  local seen
  IFS=, read -r -a granted_gpus <<<"${CUDA_VISIBLE_DEVICES-}"
  gpu_count=${CUDA_VISIBLE_DEVICES:+${#granted_gpus[@]}}
  if gpu_listing=$(timeout 30 nvidia-smi --query-gpu=index,name,memory.total,driver_version --format=csv,noheader 2>/dev/null) && [[ -n $gpu_listing ]]; then
    seen=$(wc -l <<<"$gpu_listing")
    [[ -n $gpu_count && $gpu_count -le $seen ]] || gpu_count=$seen
  elif [[ $gpu_listing == *"No devices were found"* ]]; then
    gpu_count=0
  fi
}
