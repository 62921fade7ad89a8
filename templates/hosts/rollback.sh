# shellcheck shell=bash
# The steps of a rollback. It works from the backups on the host, and visits the
# seats in the opposite order, so each card passes back through states that fitted.

step_begin_rollback() {
  local name
  check_tools
  if [[ $DRY_RUN == true ]]; then check_locks; else take_locks; fi
  for name in "${SEATS[@]}"; do
    use_seat "$name"
    [[ $DRY_RUN == true ]] || ! has_backup || rm -f -- "$BACKUP/finished"
    if has_backup && [[ -s $BACKUP/$SEAT.was ]]; then
      say "$SEAT: files and container to restore"
    elif has_backup; then
      say "$SEAT: only its stack's files to restore"
    else
      say "$SEAT: this rollout has left nothing to undo"
      [[ $DRY_RUN == true ]] || note "$SEAT.done"
    fi
  done
  [[ $DRY_RUN == true ]] || forget_health "${NEIGHBOURS[@]}"
  note_health
}

step_restore_files() {
  note changed
  restore_files
}

remove_container() {
  local project
  [[ -n $CONTAINER ]] || return 0
  project=$(label project)
  docker stop "$CONTAINER" >/dev/null
  docker rm "$CONTAINER" >/dev/null
  # A new stack's network goes with its last container; Docker refuses before that.
  [[ -e $BACKUP/compose ]] || docker network rm "${project}_default" >/dev/null 2>&1 || true
  say 'removed, as there was no container before'
}

step_restore_container() {
  local was earlier start=(--detach)
  [[ -s $BACKUP/$SEAT.was ]] || return 0
  read -r was earlier <"$BACKUP/$SEAT.was"
  remove_half_made
  find_container
  [[ $CONTAINER == "$earlier" ]] || drain_requests
  if [[ $was == absent ]]; then
    remove_container
  else
    [[ $was != exited && $was != created ]] || start=(--no-start)
    # A container that the rollout never got to replace is left running.
    [[ $CONTAINER == "$earlier" ]] && start+=(--no-recreate) || start+=(--force-recreate)
    compose up --no-deps "${start[@]}" "$SERVICE" >/dev/null || compose_failed "$SEAT: Compose could not bring back $SERVICE"
    find_container
    if [[ $was == healthy ]]; then await_health; else say "brought back; it was $was before the rollout"; fi
  fi
  [[ $was == healthy ]] || forget_health "$SEAT"
  rm -f -- "$BACKUP/$SEAT.was"
}

step_verify_rollback() {
  require_still_healthy 'some were healthy before the rollback, and are not now' "${SEATS[@]}" "${NEIGHBOURS[@]}"
}

step_finish_rollback() {
  local name
  for name in "${STACKS[@]}"; do
    use_stack "$name"
    has_backup || continue
    [[ ! -e $BACKUP/made-folder ]] || note made-folder
    drop_backup
    rm -f -- "$STATE"/*.fingerprint
  done
  release_locks
}
