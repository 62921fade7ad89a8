# --- What the engines' GPUs draw, for the report's tokens per joule ---

# The run goes on if nvidia-smi does not.
record_power() {
  local devices=''
  [[ ${gpu_listing-} == [0-9]* && " ${step_commands[*]}" == *' benchmark'* ]] || return 0
  for_my_services add_devices
  [[ -z $devices ]] || start_child .power sample_power "${devices#,}"
}

add_devices() {
  local index
  [[ $gpus == - ]] || for index in ${gpus//,/ }; do devices+=,${granted_gpus[index]:-$index}; done
}

sample_power() { # DEVICE,...
  TZ=UTC exec stdbuf -oL nvidia-smi --id="$1" --query-gpu=timestamp,index,power.draw --format=csv,noheader,nounits \
    --loop-ms=1000 >"logs/power-$NODE_RANK.csv" 2>&1
}
