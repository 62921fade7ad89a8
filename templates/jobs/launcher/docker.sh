launch_in_docker() {
  local name pattern
  add_own_mounts || return
  # The container ends when its input closes, even if the client that started it is killed.
  launch=(bash -c "$(declare -f run_docker); run_docker \"\$@\"" docker "${shares_nodes:-0}"
    --rm --interactive --network=host --ipc=host --entrypoint=bash
    "--label=rigsmith.job=${SLURM_JOB_ID-}" "${container_options[@]}" "${mounts[@]/#/--volume=}")
  # These differ between nodes, and each node's docker client fills in its own.
  launch+=(--env=SLURM_PROCID --env=SLURMD_NODENAME --env=CUDA_VISIBLE_DEVICES)
  launch+=(--env=RIGSMITH_IMAGE)
  for name in $(compgen -e); do
    for pattern in ALL_IPS MODEL_DIR INFERENCEX_DIR RIGSMITH_{SUPERVISED,TRACE,CACHE_DIR} SLURM_JOB_ID HF_TOKEN NVIDIA_GDRCOPY \
      {TRITON,TORCHINDUCTOR,DG_JIT,TVM_FFI}_CACHE_DIR FLASHINFER_WORKSPACE_BASE CUDA_CACHE_PATH \
      {NCCL,GLOO,UCX,NVSHMEM}_\* "${passed_variables[@]}"; do
      # shellcheck disable=SC2053
      [[ $name != $pattern ]] || { launch+=("--env=$name") && break; }
    done
  done
  launch+=("$image" "$RUN_DIR/server.sh")
}

# Runs on each node, since only the node knows its devices.
run_docker() { # SHARES_NODES OPTION...
  local option options=() granted uuids index id_file id
  IFS=, read -r -a granted <<<"${CUDA_VISIBLE_DEVICES-}"
  for option in "${@:2}"; do
    # Docker refuses a device that is not there, as on a node without RDMA.
    [[ $option != --device=/dev/infiniband || -e /dev/infiniband ]] || continue
    # A container is outside the job's cgroup, so it would see other jobs' GPUs, under other numbers.
    if [[ $1 == 1 && $option == --gpus=all && ${#granted[@]} -gt 0 ]]; then
      uuids=$(timeout 30 nvidia-smi "--id=$CUDA_VISIBLE_DEVICES" --query-gpu=uuid --format=csv,noheader 2>/dev/null)
      [[ $uuids == GPU-* ]] || uuids=${SLURM_STEP_GPUS:-$CUDA_VISIBLE_DEVICES}
      option="--gpus=\"device=${uuids//$'\n'/,}\""
      CUDA_VISIBLE_DEVICES=0
      for ((index = 1; index < ${#granted[@]}; index++)); do CUDA_VISIBLE_DEVICES+=,$index; done
    fi
    options+=("$option")
  done
  # One tag may be another image on each node, and only the container knows which it got.
  id_file=$(mktemp -u)
  {
    until [[ -s $id_file ]] || ! kill -0 $$; do sleep 0.2; done
    [[ -s $id_file ]] && id=$(docker inspect --format '{{.Image}}' "$(<"$id_file")") &&
      printf '@rigsmith\x1f0\x1frecord\x1f%s\x1fimageId\x1f"%s"\n' "${SLURM_PROCID:-0}" "$id"
    echo "${id-}" >"$RUN_DIR/logs/image-${SLURM_PROCID:-0}.id"
    rm -f "$id_file"
  } </dev/null 2>/dev/null &
  exec docker run "--cidfile=$id_file" "${options[@]}"
}
