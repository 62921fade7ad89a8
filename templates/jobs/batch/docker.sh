# shellcheck shell=bash disable=SC2034,SC2154
prepare_launch() {
  local name
  add_own_mounts || return
  # The container ends when its input closes, even if the client that started it is killed.
  launch=(docker run --rm --interactive --network=host --ipc=host --entrypoint=bash
    "--label=rigsmith.job=${SLURM_JOB_ID-}" "${container_options[@]}" "${mounts[@]/#/--volume=}")
  # These differ between nodes, and each node's docker client fills in its own.
  launch+=(--env=SLURM_PROCID --env=SLURMD_NODENAME --env=CUDA_VISIBLE_DEVICES)
  for name in $(compgen -e); do
    case $name in
    ALL_IPS | MODEL_DIR | INFERENCEX_DIR | RIGSMITH_SUPERVISED | SLURM_JOB_ID) ;;
    VLLM_* | NCCL_* | GLOO_* | UCX_* | NVSHMEM_* | NVIDIA_GDRCOPY | HF_TOKEN) ;;
    *) [[ " ${passed_variables[*]} " == *" $name "* ]] || continue ;;
    esac
    launch+=("--env=$name")
  done
  launch+=("$image" "$RUN_DIR/server.sh")
}
