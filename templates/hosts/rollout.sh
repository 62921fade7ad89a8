# shellcheck shell=bash
# The steps of a rollout. Each can run twice, and each leaves the host in a state
# from which a new run, or a rollback, can go on.

check_tools() {
  local answer
  command -v docker >/dev/null || die 'docker is not on PATH'
  answer=$(docker ps --quiet 2>&1) || die "Docker does not answer: $answer"
  docker compose version >/dev/null 2>&1 || die "Docker's Compose plugin is missing"
}

step_begin() {
  local gpu name
  check_tools
  command -v nvidia-smi >/dev/null || die 'nvidia-smi is not on PATH'
  for gpu in "${CARDS[@]}"; do read_card "$gpu"; done
  if [[ $DRY_RUN == true ]]; then
    check_locks
  else
    take_locks
    for name in "${STACKS[@]}"; do
      use_stack "$name"
      [[ ! -e $ENV_PATH ]] || noted env.permissions || permissions "$ENV_PATH" >"$RUN/env.permissions"
    done
  fi
  note_health
}

# Compose would fail on the name, after the files were changed.
refuse_foreign_container() {
  [[ -z $CONTAINER || ($(label project) == "$PROJECT" && $(label service) == "$SERVICE") ]] ||
    die "$SEAT: container $CONTAINER_NAME was not made from service $SERVICE of Compose project $PROJECT" \
      "Set the stack's project or the seat's service to what made it, or remove the container."
}

# A boot that an interrupted run began is left to finish.
needs_restart() {
  runs_definition || return 0
  case $(seat_state) in
    healthy) return 1 ;;
    starting) ! noted "$SEAT.booting" || [[ $(inspect "$CONTAINER" '{{.RestartCount}}') != 0 ]] ;;
  esac
}

# Decides what the seat's other steps do, and changes nothing of the seat.
step_gate() {
  parse_wanted_files
  find_container
  refuse_foreign_container
  if needs_restart; then
    check_owners
    gate_memory
    if [[ $DRY_RUN == true ]]; then
      say "would restart${SETTINGS[*]:+ with ${SETTINGS[*]}}"
      pretend_restart
    else
      note "$SEAT.restart"
    fi
    return 0
  fi

  [[ $DRY_RUN == true ]] || record_fingerprint
  if ! files_are_wanted; then
    check_owners
    say 'already runs the wanted configuration; only its files differ'
  elif noted "$SEAT.booting"; then
    say 'an earlier run restarted it; that boot is still to be checked'
  else
    say 'healthy and already runs the wanted configuration: skipped'
    [[ $DRY_RUN == true ]] || note "$SEAT.done"
  fi
}

step_back_up() {
  note changed
  back_up_stack
}

step_configure() {
  has_backup || die "$SEAT: stack $STACK has no backup yet" 'Start again from the first step.'
  install_files
  parse_installed_files
}

step_drain() {
  noted "$SEAT.restart" || return 0
  find_container
  drain_requests
}

step_recreate() {
  noted "$SEAT.restart" || return 0
  parse_installed_files
  remove_half_made
  find_container
  # What rollback must bring back. The first attempt saw the true earlier state.
  [[ -s $BACKUP/$SEAT.was ]] || echo "$(seat_state) $CONTAINER" >"$BACKUP/$SEAT.was"
  note "$SEAT.booting"
  compose up --detach --no-deps --force-recreate "$SERVICE" >/dev/null || compose_failed "$SEAT: Compose could not start $SERVICE"
  rm -f -- "$RUN/$SEAT.restart"
  say "recreated $CONTAINER_NAME"
  find_container
  record_fingerprint
}

step_await() {
  noted "$SEAT.booting" || return 0
  find_container
  await_health
  confirm_kv_size
  require_still_healthy "others were healthy before $SEAT restarted, and are not now" "${SEATS[@]}" "${NEIGHBOURS[@]}"
  rm -f -- "$RUN/$SEAT.booting"
}

step_verify_memory() { verify_cards; }

step_verify_env() {
  local name
  for name in "${STACKS[@]}"; do
    use_stack "$name"
    ! noted env.permissions || [[ $(env_permissions) == "$(<"$RUN/env.permissions")" ]] ||
      die "the owner and mode of $ENV_PATH were $(<"$RUN/env.permissions"), and are now $(env_permissions)"
  done
}

step_verify_health() {
  require_health 'not every seat is healthy' "${SEATS[@]}"
  require_still_healthy 'a neighbour that was healthy at the start is not now' "${NEIGHBOURS[@]}"
}

step_finish() {
  local name
  for name in "${STACKS[@]}"; do
    use_stack "$name"
    ! backup_is_open || : >"$BACKUP/finished"
  done
  release_locks
}
