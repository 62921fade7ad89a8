#!/bin/bash
# Stands in for nvidia-smi's CSV queries, in the real one's words.
# shellcheck source=/dev/null
source /run/gpus/account.sh

query='' fields='' only='' format=''
while (($#)); do
  case $1 in
    --query-gpu=* | --query-compute-apps=*) query=${1%%=*} fields=${1#*=} ;;
    --format=*) format=$1 ;;
    --id=*) only=${1#*=} ;;
    -i) only=$2 && shift ;;
    *) echo "ERROR: Option $1 is not recognized. Please run 'nvidia-smi -h'." && exit 2 ;;
  esac
  shift
done
[[ $format == *nounits* ]] && unit='' || unit=' MiB'

# field NAME: sets value, for the card last read and the process at hand.
field() {
  case $1 in
    index) value="$gpu" ;;
    uuid | gpu_uuid) value="GPU-00000000-0000-0000-0000-00000000000$gpu" ;;
    pci.bus_id | gpu_bus_id) value="00000000:0$gpu:00.0" ;;
    gpu_name) value='NVIDIA Stand-in' ;;
    name) [[ $query == --query-gpu ]] && value='NVIDIA Stand-in' || value=VLLM::EngineCore ;;
    process_name) value=VLLM::EngineCore ;;
    driver_version) value=580.178.04 ;;
    memory.total) value="$TOTAL$unit" ;;
    memory.reserved) value="$RESERVED$unit" ;;
    memory.used) value="$USED$unit" ;;
    memory.free) value="$FREE$unit" ;;
    pid) value="$pid" ;;
    used_memory | used_gpu_memory) value="$mib$unit" ;;
    *) return 1 ;;
  esac
}

row() {
  local name line=''
  for name in ${fields//,/ }; do field "$name" && line+=", $value"; done
  echo "${line:2}"
}

for name in ${fields//,/ }; do
  field "$name" || { printf 'Field "%s" is not a valid field to query.\n\n' "$name" && exit 2; }
done
[[ -z $only ]] || read_card "$only" || { echo 'No devices were found' && exit 6; }
[[ $format == *noheader* ]] || echo "${fields//,/, }"

if [[ $query == --query-gpu ]]; then
  while read -r gpu _; do
    if [[ ${only:-$gpu} == "$gpu" ]]; then read_card "$gpu" && row; fi
  done <"$ACCOUNT/cards"
else
  while read -r token gpu mib; do
    pid=$(pgrep --oldest --full "^flock .*/$token ") || continue
    if [[ ${only:-$gpu} == "$gpu" ]]; then row; fi
  done < <(live_claims)
fi
