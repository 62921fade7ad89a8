# shellcheck shell=bash
# Live GPU memory, in MiB.

# What a dry run expects the earlier seats to free on each GPU.
declare -A WOULD_FREE=()

# read_gpu INDEX: sets GPU_USED, GPU_FREE and GPU_TOTAL. The total is the one
# that vLLM sees, without the driver's reserved share.
read_gpu() {
  local answer index
  answer=$(nvidia-smi --query-gpu=index,memory.used,memory.free --format=csv,noheader,nounits 2>&1) ||
    die "nvidia-smi failed: $answer"
  while IFS=$', \r' read -r index GPU_USED GPU_FREE _; do
    [[ $index == "$1" ]] || continue
    [[ $GPU_USED =~ ^[0-9]+$ && $GPU_FREE =~ ^[0-9]+$ ]] ||
      die "nvidia-smi gives no memory figures for GPU $1 (used: $GPU_USED, free: $GPU_FREE)" \
        'A GPU with unified memory or with MIG slices has none, and rigsmith cannot gate a rollout on it.'
    GPU_TOTAL=$((GPU_USED + GPU_FREE))
    return 0
  done <<<"$answer"
  die "nvidia-smi lists no GPU $1" 'Is this the right host?'
}

# The slices of a GPU do not share its free memory. Old drivers lack the field.
refuse_mig() {
  local index mode
  while IFS=$', \r' read -r index mode _; do
    [[ $mode != Enabled ]] || ! among "$index" "$@" ||
      die "GPU $index is divided into MIG slices, and rigsmith plans whole GPUs only" 'Move its seats to another GPU, or turn MIG off.'
  done < <(nvidia-smi --query-gpu=index,mig.mode.current --format=csv,noheader 2>/dev/null || true)
}

# processes_on INDEX: lines of "pid, MiB".
processes_on() {
  local answer
  answer=$(nvidia-smi -i "$1" --query-compute-apps=pid,used_memory --format=csv,noheader,nounits 2>&1) ||
    die "nvidia-smi failed: $answer"
  echo "$answer"
}

# own_memory INDEX: what the seat's present container holds on that GPU.
own_memory() {
  local pids answer pid used own=0
  if [[ -n $CONTAINER ]] && pids=$(docker top "$CONTAINER" -eo pid 2>/dev/null); then
    answer=$(processes_on "$1")
    while IFS=$', \r' read -r pid used _; do
      [[ $used =~ ^[0-9]+$ && " ${pids//[[:space:]]/ } " == *" $pid "* ]] || continue
      own=$((own + used))
    done <<<"$answer"
  fi
  echo "$own"
}

# share_of_gpu: the seat's utilization of the GPU last read, rounded up.
share_of_gpu() {
  echo $(((GPU_TOTAL * $(scaled "$BOOT_UTILIZATION" 6) + 999999) / 1000000))
}

# vLLM checks the utilization at boot even when the cache is pinned, and never checks that the pin fits.
# shellcheck disable=SC2120 # Only rollback has advice of its own.
gate_memory() {
  local gpu free own need advice=${1-'Nothing of this seat was changed. Free memory on the GPU, or lower the figure.'}
  for gpu in "${SEAT_GPUS[@]}"; do
    read_gpu "$gpu"
    free=$((GPU_FREE + ${WOULD_FREE[$gpu]-0})) need=$(share_of_gpu)
    own=$(own_memory "$gpu")
    ((own > 0)) || [[ $(container_state "$CONTAINER") != healthy ]] ||
      say "nvidia-smi shows no process of its container on GPU $gpu, so none of the used memory counts as its own"
    local sum="$free free + $own own - $CONTEXT_MIB context = $((free + own - CONTEXT_MIB)) MiB"
    local share="$BOOT_UTILIZATION x $GPU_TOTAL = $need MiB"
    if [[ -z $FOOTPRINT_MIB && ${FACTS[seat/$SEAT/boot-check]-} == false ]]; then
      say "GPU $gpu: $sum, from which vLLM sizes the cache"
      continue
    fi
    ((free + own - CONTEXT_MIB >= need)) || die "$SEAT would fail its boot check on GPU $gpu: $sum, below $share" "$advice"
    ((free + own >= ${FOOTPRINT_MIB:-0})) ||
      die "$SEAT does not fit GPU $gpu: $free free + $own own = $((free + own)) MiB, below its $FOOTPRINT_MIB MiB of KV cache and overhead" "$advice"
    say "GPU $gpu: $sum, enough for $share"
  done
}

# A script in the container may choose other GPUs than its service was given.
confirm_gpus() {
  local gpu own
  for gpu in "${HOST_GPUS[@]}"; do
    ! among "$gpu" "${SEAT_GPUS[@]}" || continue
    own=$(own_memory "$gpu")
    ((own <= CONTEXT_MIB)) || die "$SEAT: it holds $own MiB of GPU $gpu, but the plan has it on GPU ${SEAT_GPUS[*]}"
  done
}

# A dry run restarts nothing, so later gates must be told what this restart would do.
pretend_restart() {
  local gpu change
  for gpu in "${HOST_GPUS[@]}"; do
    read_gpu "$gpu"
    change=$(own_memory "$gpu")
    [[ " ${SEAT_GPUS[*]} " != *" $gpu "* ]] || change=$((change - ${FOOTPRINT_MIB:-$(share_of_gpu)}))
    WOULD_FREE[$gpu]=$((${WOULD_FREE[$gpu]-0} + change))
  done
}

verify_gpus() {
  local gpu floor problems=()
  for gpu in "${HOST_GPUS[@]}"; do
    read_gpu "$gpu"
    floor=${FACTS[gpu/$gpu/keep-free-mib]-0}
    say "GPU $gpu: $GPU_USED MiB used, $GPU_FREE MiB free"
    ((GPU_FREE >= floor)) || problems+=("GPU $gpu has $GPU_FREE MiB free, below its keep-free of $floor MiB")
    # A display or an old driver uses memory without a CUDA process.
    [[ -z ${FACTS[gpu/$gpu/keep-clear]-} || $GPU_USED == 0 || $(processes_on "$gpu") != [0-9]* ]] ||
      problems+=("GPU $gpu should be clear, but $GPU_USED MiB of it are in use")
  done
  ((${#problems[@]} == 0)) || die 'free memory is not as planned' "${problems[@]}"
}
