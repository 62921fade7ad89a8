# shellcheck shell=bash disable=SC2034,SC2154
# --- Checks before any weights load ---

check_node() {
  local name
  # A full disk or a spent quota shows only on a real write.
  echo "$HOSTNAME $NODE_IP $node_interface" >"logs/node-$NODE_RANK.log" ||
    fail preflight "cannot write to $RUN_DIR/logs"
  # Anything but an absolute path may be a name for vLLM to download.
  [[ $MODEL_DIR != /* ]] || check_model
  for name in "${expanded_variables[@]}"; do
    [[ -v $name ]] || say "warning: the recipe expands $name, which is not set here"
  done
  raise_open_files
  count_gpus
  for_my_processes check_process
  ((NODE_RANK != coordinator)) || check_coordinator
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

check_process() {
  "${role}_settings"
  need_program vllm "${engine_env[@]}"
  [[ $sidecar_port == - ]] || need_program pd-sidecar "${job_env[@]}"
  [[ -z $gpu_count || ${gpus##*,} -lt $gpu_count ]] ||
    fail preflight "$name needs GPUs $gpus, but this node has $gpu_count"
  need_free_ports "$name" 0.0.0.0 "$http_port" "$sidecar_port" "$master_port"
  need_free_ports "$name" "$NODE_IP" "$nixl_port" "$rpc_port"
  ((!needs_experts)) || check_experts
}

# vLLM would find this out only after it has begun to load.
check_experts() {
  local config
  [[ -r $MODEL_DIR/config.json ]] && config=$(<"$MODEL_DIR/config.json") || return 0
  # Some families leave their experts to a default, and a file without layers says nothing.
  [[ $config =~ experts?[a-z_]*\"[[:space:]]*:[[:space:][]*[1-9] || ${config,,} =~ \"model_type\"[^,]*(moe|mixtral|llama4|dbrx|jamba) ]] ||
    [[ $config != *'"num_hidden_layers"'* ]] ||
    fail preflight "expert parallel is on, but the model in $MODEL_DIR has no experts; set $role.enable-expert-parallel: false"
}

check_coordinator() {
  local name
  for name in curl epp envoy "${client_programs[@]}"; do
    need_program "$name" "${job_env[@]}"
  done
  for name in "${client_files[@]}"; do
    [[ -r $name ]] || fail preflight "cannot read the client's $name"
  done
  need_free_ports envoy "$envoy_address" "$envoy_port"
  need_free_ports envoy "$envoy_admin_address" "$envoy_admin_port"
  need_free_ports epp 0.0.0.0 "$epp_port" "$epp_health_port" "$epp_metrics_port"
  run_step envoy-validate 60 exec_in_job_env envoy --mode validate -c envoy.yaml ||
    fail envoy "checking envoy.yaml, it $step_outcome" envoy-validate
}

need_program() { # PROGRAM ENVIRONMENT...
  env "${@:2}" "$BASH" -c $'type -P -- "$0"' "$1" >/dev/null ||
    fail preflight "$1 is not on PATH"
}

need_free_ports() { # USER ADDRESS PORT...
  local port
  for port in "${@:3}"; do
    [[ $port == - ]] || ! is_taken "$2" "$port" || fail preflight "port $port, which $1 needs, is already in use"
  done
}

raise_open_files() {
  local limit
  limit=$(ulimit -Hn)
  ulimit -Sn "$limit" 2>/dev/null || limit=$(ulimit -Sn)
  [[ $limit == unlimited || $limit -ge $open_files ]] ||
    fail preflight "the limit on open files is $limit, but the peak concurrency needs $open_files file descriptors"
}

# Sets granted_gpus to those that Slurm gave the job, and gpu_count where it can be told.
count_gpus() {
  local listing seen
  IFS=, read -r -a granted_gpus <<<"${CUDA_VISIBLE_DEVICES-}"
  gpu_count=${CUDA_VISIBLE_DEVICES:+${#granted_gpus[@]}}
  if listing=$(timeout 30 nvidia-smi --query-gpu=index --format=csv,noheader 2>/dev/null) && [[ -n $listing ]]; then
    seen=$(wc -l <<<"$listing")
    [[ -n $gpu_count && $gpu_count -le $seen ]] || gpu_count=$seen
  elif [[ $listing == *"No devices were found"* ]]; then
    gpu_count=0
  fi
}
