# shellcheck shell=bash
# Who was healthy when the run began, and so must stay healthy.

# state_of NAME: of a seat or a neighbour. A neighbour without a health check only has to run.
state_of() (
  if [[ -n ${FACTS[neighbour/$1/container]-} ]]; then
    state=$(container_state "${FACTS[neighbour/$1/container]}")
    echo "${state/#running/healthy}"
  else
    use_seat "$1" && find_container && seat_state
  fi
)

healthy_note() (use_stack "${STACKS[0]}" && echo "$RUN/$1.healthy")

forget_health() {
  local name
  for name; do rm -f -- "$(healthy_note "$name")"; done
}

# A re-run may mend a seat, so it looks afresh. A neighbour that an earlier
# attempt knocked over is not forgotten.
note_health() {
  local name state
  [[ $DRY_RUN == true ]] || forget_health "${SEATS[@]}"
  for name in "${SEATS[@]}" "${NEIGHBOURS[@]}"; do
    state=$(state_of "$name")
    if [[ $state != healthy ]]; then
      say "$name is $state"
    elif [[ $DRY_RUN == false ]]; then
      : >"$(healthy_note "$name")"
    fi
  done
}

# require_health MESSAGE NAME...
require_health() {
  local name state faults=()
  for name in "${@:2}"; do
    state=$(state_of "$name")
    [[ $state == healthy ]] || faults+=("$name is $state")
  done
  ((${#faults[@]} == 0)) || die "$1" "${faults[@]}"
}

# require_still_healthy MESSAGE NAME...: those of them that were healthy at the start.
require_still_healthy() {
  local name names=()
  for name in "${@:2}"; do
    [[ ! -e $(healthy_note "$name") ]] || names+=("$name")
  done
  require_health "$1" "${names[@]}"
}
