# shellcheck shell=bash
# The steps of a rollout. Each can run twice, and each leaves the host in a state
# from which a new run, or a rollback, can go on.

# The containers that a dry run expects to be gone by now.
WOULD_GO=''

check_tools() {
  local answer
  python3 -ISc 'import sys; sys.exit(sys.version_info < (3, 9))' 2>/dev/null ||
    die 'python3 is not on PATH, or is older than 3.9' 'Install it. The rollout needs no package beside it.'
  command -v docker >/dev/null || die 'docker is not on PATH'
  answer=$(docker ps --quiet 2>&1) || die "Docker does not answer: $answer"
  docker compose version >/dev/null 2>&1 || die "Docker's Compose plugin is missing"
}

step_begin() {
  local gpu name
  check_tools
  command -v nvidia-smi >/dev/null || die 'nvidia-smi is not on PATH'
  for name in "${SEATS[@]}"; do use_seat "$name" && { is_off "$name" || refuse_mig "${SEAT_GPUS[@]}"; }; done
  for gpu in "${HOST_GPUS[@]}"; do read_gpu "$gpu"; done
  if [[ $DRY_RUN == true ]]; then
    check_locks
  else
    take_locks
    for name in "${STACKS[@]}"; do
      use_stack "$name"
      [[ ! -e $ENV_PATH ]] || noted env.permissions || permissions "$ENV_PATH" >"$RUN/env.permissions"
    done
  fi
  name_leftovers
  refuse_edits
  for name in "${SEATS[@]}"; do
    use_seat "$name"
    prepare_seat
  done
  note_health
}

# All that can be known of a seat before the first one stops.
prepare_seat() {
  refuse_unknown_files
  parse_wanted_files
  ! is_off "$SEAT" || return 0
  warn_of_unset
  confirm_variables
  fetch_image
}

# Compose would fail on the name, after the files were changed.
refuse_foreign_container() {
  [[ -z $CONTAINER || $WOULD_GO == *"$CONTAINER"* || ($(label project) == "${DEFINED[project]}" && $(label service) == "$SERVICE") ]] ||
    die "$SEAT: container $CONTAINER_NAME was not made from service $SERVICE of Compose project ${DEFINED[project]}" \
      "Set the stack's project or the seat's service to what made it, or remove the container."
}

# Sets WHY to the reason for a restart, or to nothing. A boot that an interrupted run began is left to finish.
decide_restart() {
  local state
  WHY='' DIFFERENCES=''
  [[ -n $CONTAINER && $WOULD_GO != *"$CONTAINER"* ]] || { WHY='it has no container' && return; }
  compare_container
  # Staged files lie elsewhere, which changes the hash. It is compared once they are installed.
  if has_differences || { [[ $STAGED == false ]] && ! runs_definition; }; then
    WHY='its settings differ'
    [[ -n $DIFFERENCES ]] || WHY='its service differs in a mount, a health check or another Compose key'
  elif image_has_moved; then
    WHY="$(wanted_image) now names another image than it runs"
  else
    state=$(seat_state)
    [[ $state != healthy ]] || return 0
    [[ $state == starting && $(inspect "$CONTAINER" '{{.RestartCount}}') == 0 ]] && noted "$SEAT.booting" || WHY="it is $state"
  fi
}

plan_restart() {
  if [[ $DRY_RUN == true ]]; then say "would restart${SETTINGS[*]:+ with ${SETTINGS[*]}}, as $WHY"; else say "to restart, as $WHY"; fi
  show_differences
  [[ $FORCE == true ]] || refuse_lost_secrets
  check_owners
  gate_memory
  if [[ $DRY_RUN == true ]]; then pretend_restart; else note "$SEAT.restart"; fi
}

plan_stop() {
  check_owners
  if [[ $DRY_RUN == true ]]; then
    say "would stop and remove $CONTAINER_NAME, as the host file has it off"
    SEAT_GPUS=() WOULD_GO+=" $CONTAINER"
    pretend_restart
  else
    note "$SEAT.restart"
  fi
}

# Decides what the seat's other steps do, and changes nothing of the seat.
step_gate() {
  local now='healthy and already runs the wanted configuration'
  parse_wanted_files
  find_container
  if is_off "$SEAT"; then
    now='off, as wanted'
    if [[ -n $CONTAINER ]]; then plan_stop; return; fi
  else
    refuse_foreign_container
    decide_restart
    if [[ -n $WHY ]]; then plan_restart; return; fi
    [[ $DRY_RUN == true || $STAGED == true ]] || record_fingerprint
  fi

  if ! files_are_wanted; then
    check_owners
    say "$now; only its files differ"
    [[ $STAGED == false ]] || say 'if an included file changes another key of its service, it restarts after all'
  elif noted "$SEAT.booting"; then
    say 'an earlier run restarted it; that boot is still to be checked'
  else
    say "$now: skipped"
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
  if is_off "$SEAT" || noted "$SEAT.restart"; then return; fi
  find_container
  decide_restart
  [[ -z $WHY ]] || plan_restart
}

step_drain() {
  noted "$SEAT.restart" || return 0
  find_container
  drain_requests
}

step_stop() {
  noted "$SEAT.restart" || return 0
  find_container
  remember_earlier
  forget_health "$SEAT"
  [[ -z $CONTAINER ]] || remove_container
  rm -f -- "$RUN/$SEAT.restart"
  say "removed $CONTAINER_NAME"
}

step_recreate() {
  noted "$SEAT.restart" || return 0
  parse_installed_files
  remove_half_made
  find_container
  remember_earlier
  note "$SEAT.booting"
  compose up --detach --no-deps --force-recreate --pull never "$SERVICE" >/dev/null ||
    compose_failed "$SEAT: Compose could not start $SERVICE"
  rm -f -- "$RUN/$SEAT.restart"
  say "recreated $CONTAINER_NAME"
  find_container
  confirm_settings
  record_fingerprint
}

confirm_settings() {
  [[ -n $CONTAINER ]] || die "$SEAT: Compose made no container for $SERVICE"
  compare_container
  if has_differences || image_has_moved; then
    show_differences >&2
    die "$SEAT: its new container does not have the settings of its files"
  fi
}

step_await() {
  noted "$SEAT.booting" || return 0
  find_container
  await_health
  confirm_kv_size
  confirm_gpus
  require_still_healthy "others were healthy before $SEAT restarted, and are not now" "${SEATS[@]}" "${NEIGHBOURS[@]}"
  rm -f -- "$RUN/$SEAT.booting"
}

step_verify_memory() { verify_gpus; }

step_verify_env() {
  local name
  for name in "${STACKS[@]}"; do
    use_stack "$name"
    ! noted env.permissions || [[ $(env_permissions) == "$(<"$RUN/env.permissions")" ]] ||
      die "the owner and mode of $ENV_PATH were $(<"$RUN/env.permissions"), and are now $(env_permissions)"
  done
}

step_verify_health() {
  local name running=()
  for name in "${SEATS[@]}"; do
    is_off "$name" || running+=("$name")
    ! is_off "$name" || [[ $(state_of "$name") == absent ]] || die "$name should be off, but has a container again"
  done
  require_health 'not every seat is healthy' "${running[@]}"
  require_still_healthy 'a neighbour that was healthy at the start is not now' "${NEIGHBOURS[@]}"
}

step_finish() {
  local name
  for name in "${STACKS[@]}"; do
    use_stack "$name"
    write_record '^seat '
    ! backup_is_open || : >"$BACKUP/finished"
  done
  name_leftovers
  release_locks
}
