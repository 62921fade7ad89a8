# shellcheck shell=bash
# The steps of a rollback. It works from the backups on the host, and visits the
# seats in the opposite order, so each GPU passes back through states that fitted.

# What rollback must bring back. The first attempt saw the true earlier state.
remember_earlier() {
  local gpu own most=0 gpus=() share=0 pattern='.*--gpu[-_]mem[a-z_-]*[= "]+([0-9]*\.?[0-9]+)'
  [[ ! -s $BACKUP/$SEAT.was ]] || return 0
  if [[ -n $CONTAINER ]]; then
    for gpu in "${HOST_GPUS[@]}"; do
      own=$(own_memory "$gpu")
      ((own == 0)) || gpus+=("$gpu")
      ((own < most)) || most=$own
    done
    [[ ! $(inspect "$CONTAINER" '{{join .Args " "}}') =~ $pattern ]] || share=${BASH_REMATCH[1]}
    echo "$share $most ${gpus[*]:-${SEAT_GPUS[*]}}" >"$BACKUP/$SEAT.room"
    inspect "$CONTAINER" '{{.Image}} {{.Config.Image}}' >"$BACKUP/$SEAT.image"
  fi
  echo "$(seat_state) $CONTAINER" >"$BACKUP/$SEAT.was"
}

# The first release's backups name no image.
read_earlier() {
  EARLIER_IMAGE='' EARLIER_TAG=''
  read -r WAS EARLIER <"$BACKUP/$SEAT.was"
  [[ ! -s $BACKUP/$SEAT.image ]] || read -r EARLIER_IMAGE EARLIER_TAG <"$BACKUP/$SEAT.image"
}

# Points the memory gate at the earlier container. The first release's backups only have its files.
# shellcheck disable=SC2034 # gate_memory reads BOOT_UTILIZATION.
use_earlier_room() {
  local gpus pin
  if [[ -s $BACKUP/$SEAT.room ]]; then
    read -r BOOT_UTILIZATION FOOTPRINT_MIB gpus <"$BACKUP/$SEAT.room"
    read -ra SEAT_GPUS <<<"$gpus"
    ((FOOTPRINT_MIB > 0)) || FOOTPRINT_MIB=''
    return 0
  fi
  use_files "$STACK_DIR" "$BACKUP/env" "$BACKUP/compose"
  dry_parse || true
  BOOT_UTILIZATION=${DEFINED[utilization]:-0} pin=${DEFINED[kv-bytes]:-0}
  if [[ $pin != 0 && -n $KV_BYTES ]]; then FOOTPRINT_MIB=$((FOOTPRINT_MIB + (pin - KV_BYTES) / 2 ** 20)); else FOOTPRINT_MIB=''; fi
}

gate_return() {
  has_backup && [[ -s $BACKUP/$SEAT.was ]] || return 0
  read_earlier
  find_container
  [[ $CONTAINER != "$EARLIER" ]] || return 0
  if [[ $WAS =~ ^(absent|exited|created)$ ]]; then
    SEAT_GPUS=()
  else
    use_earlier_room
    [[ $FORCE == true ]] || gate_memory 'Nothing of this seat was changed. Free memory on the GPU, or add --force to try it all the same.'
  fi
  [[ $DRY_RUN == false ]] || pretend_restart
}

step_begin_rollback() {
  local name
  check_tools
  if [[ $DRY_RUN == true ]]; then check_locks; else take_locks; fi
  for name in "${SEATS[@]}"; do
    use_seat "$name"
    if has_backup && [[ -s $BACKUP/$SEAT.was ]]; then
      read_earlier
      require_image "$EARLIER_IMAGE" "$EARLIER_TAG"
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
  gate_return
  [[ $DRY_RUN == false ]] || return 0
  note changed
  rm -f -- "$BACKUP/finished"
  restore_files
}

remove_new_container() {
  local project
  [[ -n $CONTAINER ]] || return 0
  project=$(label project)
  remove_container
  # A new stack's network goes with its last container; Docker refuses before that.
  [[ -e $BACKUP/compose ]] || docker network rm "${project}_default" >/dev/null 2>&1 || true
  say 'removed, as there was no container before'
}

step_restore_container() {
  local start=(--detach)
  [[ -s $BACKUP/$SEAT.was ]] || return 0
  read_earlier
  remove_half_made
  find_container
  [[ $CONTAINER == "$EARLIER" ]] || drain_requests
  if [[ $WAS == absent ]]; then
    remove_new_container
  else
    restore_image "$EARLIER_IMAGE" "$EARLIER_TAG"
    [[ -z $EARLIER_IMAGE ]] || ! image_id "$EARLIER_TAG" >/dev/null || start+=(--pull never)
    [[ $WAS != exited && $WAS != created ]] || start[0]=--no-start
    # A container that the rollout never got to replace is left running.
    [[ $CONTAINER == "$EARLIER" ]] && start+=(--no-recreate) || start+=(--force-recreate)
    compose up --no-deps "${start[@]}" "$SERVICE" >/dev/null || compose_failed "$SEAT: Compose could not bring back $SERVICE"
    find_container
    if [[ $WAS == healthy ]]; then await_health; else say "brought back; it was $WAS before the rollout"; fi
  fi
  [[ $WAS == healthy ]] || forget_health "$SEAT"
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
