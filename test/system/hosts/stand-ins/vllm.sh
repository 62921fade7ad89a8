#!/bin/bash
# Stands in for `vllm serve`: its boot check, its sizing of the KV cache, and its log lines.
#   STANDIN_OVERHEAD_MIB     all that it takes besides KV cache (2000)
#   STANDIN_BYTES_PER_TOKEN  (14336)
#   STANDIN_BOOT_SECONDS     (0)
#   STANDIN_FAULT            crash, hang or ignore-pin
# shellcheck source=/dev/null disable=SC2153 # The account sets TOTAL and FREE.
source /run/gpus/account.sh
trap 'exit 0' TERM

CONTEXT_MIB=525
overhead=${STANDIN_OVERHEAD_MIB:-2000} port=8000 utilization=0.92 pin=0
log() { echo "(EngineCore pid=$$) INFO 01-01 00:00:00 [stand_in.py:1] $*"; }
fail() { echo "(EngineCore pid=$$) $*" >&2 && exit 1; }
calculate() { awk "BEGIN { printf \"$1\", $2 }"; }
gib() { calculate %.2f "$1 / 1024" | sed 's/\(\..\)0$/\1/'; }

log "non-default args: $*"
previous=''
for word in "${@/=/ }"; do
  [[ $word != --*\ * ]] || previous=${word%% *} word=${word#* }
  case ${previous//_/-} in
    --port) port=$word ;;
    --gpu-memory-utilization) utilization=$word ;;
    --kv-cache-memory | --kv-cache-memory-bytes) pin=$word ;;
  esac
  previous=$word
done
[[ $pin != *G ]] || pin=$((${pin%G} << 30))
[[ ${STANDIN_FAULT-} != ignore-pin ]] || pin=0
read -ra gpus < <(visible_gpus)

for gpu in "${gpus[@]}"; do
  read_card "$gpu" || fail 'RuntimeError: No CUDA GPUs are available'
  total=$((TOTAL - RESERVED)) free=$((FREE - CONTEXT_MIB))
  share=$(calculate %.0f "$total * $utilization")
  ((free >= share)) ||
    fail "ValueError: Free memory on device cuda:0 ($(gib "$free")/$(gib "$total") GiB) on startup is less than desired GPU memory utilization ($utilization, $(gib "$share") GiB)."
  bytes=$((pin > 0 ? pin : (share - overhead) << 20))
  ((bytes > 0)) || fail 'ValueError: No available memory for the cache blocks.'
  mib=$((overhead + ((bytes + 1048575) >> 20)))
  ((mib <= FREE)) || fail 'torch.OutOfMemoryError: CUDA out of memory.'
done
claim "$mib" "${gpus[@]}"

log "Model loading took $(gib $((overhead - CONTEXT_MIB))) GiB memory and 1.000000 seconds"
sleep "${STANDIN_BOOT_SECONDS:-0}" &
wait $!
[[ ${STANDIN_FAULT-} != crash ]] || fail 'RuntimeError: the stand-in was told to crash'
if ((pin > 0)); then
  log "Initial free memory $(gib "$free") GiB, reserved $(gib "$bytes / 1048576") GiB memory for KV Cache as specified by kv_cache_memory_bytes config"
else
  log "Available KV cache memory: $(gib "$bytes / 1048576") GiB"
fi
blocks=$((bytes / ${STANDIN_BYTES_PER_TOKEN:-14336} / 16))
log "GPU KV cache size: $(sed ':a; s/\([0-9]\)\([0-9]\{3\}\)\($\|,\)/\1,\2\3/; ta' <<<$((blocks * 16))) tokens"
if [[ ${STANDIN_FAULT-} != hang ]]; then
  serve "$port"
  echo 'INFO:     Application startup complete.'
fi
wait
