# shellcheck shell=bash
# Live GPU memory, in MiB.

# What a dry run expects the earlier seats to free on each card.
declare -A WOULD_FREE=()

# read_card INDEX: sets CARD_USED, CARD_FREE and CARD_TOTAL. The total is the one
# that vLLM sees, without the driver's reserved share.
read_card() {
  local answer index
  answer=$(nvidia-smi --query-gpu=index,memory.used,memory.free --format=csv,noheader,nounits 2>&1) ||
    die "nvidia-smi failed: $answer"
  while IFS=$', \r' read -r index CARD_USED CARD_FREE _; do
    [[ $index == "$1" ]] || continue
    [[ $CARD_USED =~ ^[0-9]+$ && $CARD_FREE =~ ^[0-9]+$ ]] ||
      die "nvidia-smi gives no memory figures for GPU $1 (used: $CARD_USED, free: $CARD_FREE)" \
        'A card with unified memory or with MIG slices has none, and rigsmith cannot gate a rollout on it.'
    CARD_TOTAL=$((CARD_USED + CARD_FREE))
    return 0
  done <<<"$answer"
  die "nvidia-smi lists no GPU $1" 'Is this the right host?'
}

# The slices of a card do not share its free memory. Old drivers lack the field.
refuse_mig() {
  local index mode
  while IFS=$', \r' read -r index mode _; do
    [[ $mode != Enabled ]] || ! among "$index" "$@" ||
      die "GPU $index is divided into MIG slices, and rigsmith plans whole cards only" 'Move its seats to another card, or turn MIG off.'
  done < <(nvidia-smi --query-gpu=index,mig.mode.current --format=csv,noheader 2>/dev/null || true)
}

# processes_on INDEX: lines of "pid, MiB".
processes_on() {
  local answer
  answer=$(nvidia-smi -i "$1" --query-compute-apps=pid,used_memory --format=csv,noheader,nounits 2>&1) ||
    die "nvidia-smi failed: $answer"
  echo "$answer"
}

# own_memory INDEX: what the seat's present container holds on that card.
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

# share_of_card: the seat's utilization of the card last read, rounded up.
share_of_card() {
  echo $(((CARD_TOTAL * $(scaled "$BOOT_UTILIZATION" 6) + 999999) / 1000000))
}

# vLLM checks the utilization at boot even when the cache is pinned, and never checks that the pin fits.
# shellcheck disable=SC2120 # Only rollback has advice of its own.
gate_memory() {
  local gpu free own need advice=${1-'Nothing of this seat was changed. Free memory on the card, or lower the figure.'}
  for gpu in "${SEAT_GPUS[@]}"; do
    read_card "$gpu"
    free=$((CARD_FREE + ${WOULD_FREE[$gpu]-0})) need=$(share_of_card)
    own=$(own_memory "$gpu")
    ((own > 0)) || [[ $(container_state "$CONTAINER") != healthy ]] ||
      say "nvidia-smi shows no process of its container on GPU $gpu, so none of the used memory counts as its own"
    local sum="$free free + $own own - $CONTEXT_MIB context = $((free + own - CONTEXT_MIB)) MiB"
    local share="$BOOT_UTILIZATION x $CARD_TOTAL = $need MiB"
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

# A script in the container may choose other cards than its service was given.
confirm_cards() {
  local gpu own
  for gpu in "${CARDS[@]}"; do
    ! among "$gpu" "${SEAT_GPUS[@]}" || continue
    own=$(own_memory "$gpu")
    ((own <= CONTEXT_MIB)) || die "$SEAT: it holds $own MiB of GPU $gpu, but the plan has it on GPU ${SEAT_GPUS[*]}"
  done
}

# A dry run restarts nothing, so later gates must be told what this restart would do.
pretend_restart() {
  local gpu change
  for gpu in "${CARDS[@]}"; do
    read_card "$gpu"
    change=$(own_memory "$gpu")
    [[ " ${SEAT_GPUS[*]} " != *" $gpu "* ]] || change=$((change - ${FOOTPRINT_MIB:-$(share_of_card)}))
    WOULD_FREE[$gpu]=$((${WOULD_FREE[$gpu]-0} + change))
  done
}

verify_cards() {
  local gpu floor faults=()
  for gpu in "${CARDS[@]}"; do
    read_card "$gpu"
    floor=${FACTS[card/$gpu/keep-free-mib]-0}
    say "GPU $gpu: $CARD_USED MiB used, $CARD_FREE MiB free"
    ((CARD_FREE >= floor)) || faults+=("GPU $gpu has $CARD_FREE MiB free, below its keep-free of $floor MiB")
    # A display or an old driver uses memory without a CUDA process.
    [[ -z ${FACTS[card/$gpu/keep-clear]-} || $CARD_USED == 0 || $(processes_on "$gpu") != [0-9]* ]] ||
      faults+=("GPU $gpu should be clear, but $CARD_USED MiB of it are in use")
  done
  ((${#faults[@]} == 0)) || die 'free memory is not as planned' "${faults[@]}"
}
