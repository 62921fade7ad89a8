# shellcheck shell=bash
# One account of GPU memory, shared by the stand-ins for vLLM and nvidia-smi.
#   cards          lines of "index total reserved", in MiB
#   claims/TOKEN   lines of "index MiB"; it counts while a process holds its lock
ACCOUNT=/run/gpus

# Lines of "token index MiB".
live_claims() {
  local claim gpu mib
  for claim in "$ACCOUNT"/claims/*; do
    [[ -f $claim ]] || continue
    ! flock --shared --nonblock 8 8<"$claim" || continue
    while read -r gpu mib; do echo "${claim##*/} $gpu $mib"; done <"$claim"
  done
}

# read_card INDEX: sets TOTAL, RESERVED, USED and FREE.
# shellcheck disable=SC2034 # For the programs that source this.
read_card() {
  local index gpu mib
  while read -r index TOTAL RESERVED; do
    [[ $index == "$1" ]] || continue
    USED=0
    while read -r _ gpu mib; do [[ $gpu != "$1" ]] || USED=$((USED + mib)); done < <(live_claims)
    FREE=$((TOTAL - RESERVED - USED))
    return 0
  done <"$ACCOUNT/cards"
  return 1
}

# claim MIB INDEX...: holds the memory until the container, or the caller's process group, ends.
claim() {
  local file=$ACCOUNT/claims/claim$RANDOM$RANDOM$RANDOM gpu
  for gpu in "${@:2}"; do echo "$gpu $1"; done >"$file"
  flock "$file" sleep 1000000 &
  while flock --shared --nonblock 8 8<"$file"; do sleep 0.05; done
}

visible_gpus() {
  local list=${CUDA_VISIBLE_DEVICES:-${NVIDIA_VISIBLE_DEVICES:-0}}
  echo "${list//,/ }"
}

# serve PORT: answers /health, and /metrics with the file that a test may put in the account.
serve() {
  mkdir -p /tmp/www
  echo ok >/tmp/www/health
  ln -sf "$ACCOUNT/metrics/$1" /tmp/www/metrics
  httpd -f -p "$1" -h /tmp/www &
}
