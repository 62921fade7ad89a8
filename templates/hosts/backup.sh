# shellcheck shell=bash
# A stack's files: backing them up, replacing them and bringing them back.

backup_holder() { cat "$BACKUP/rollout" 2>/dev/null || true; }
has_backup() { [[ $(backup_holder) == "$ROLLOUT_ID" ]]; }

# save_file FILE COPY: the copy is private, whoever may read the file.
save_file() {
  [[ -e $1 ]] || return 0
  cat -- "$1" >"$2"
  permissions "$1" >"$2.permissions"
}

# Whether the backup is of a run of this rollout that has not finished.
backup_is_open() { has_backup && [[ ! -e $BACKUP/finished ]]; }

# Rollback must not mix the backups of two runs.
drop_old_backups() (
  for name in "${STACKS[@]}"; do
    use_stack "$name"
    backup_is_open || drop_backup
  done
)

drop_backup() { rm -f -- "$BACKUP/rollout" && rm -rf -- "$BACKUP"; }

# One backup serves a run and its re-runs, which would save files that are already
# changed. After it has finished, a new one is made only for files that were edited
# by hand. It appears whole or not at all.
back_up_stack() {
  local draft=$STATE/backup-draft
  draft_env
  if backup_is_open || { has_backup && files_are_wanted; }; then
    say "keeping this rollout's backup in $BACKUP"
    return 0
  fi
  rm -rf -- "$draft"
  mkdir -- "$draft"
  save_file "$ENV_PATH" "$draft/env"
  save_file "$COMPOSE_PATH" "$draft/compose"
  ! noted made-folder || : >"$draft/made-folder"
  echo "$ROLLOUT_ID" >"$draft/rollout"
  drop_old_backups
  mv -- "$draft" "$BACKUP"
  say "saved in $BACKUP"
}

new_file_owner() { echo "${STACK_OWNER:-$(id -u):$(id -g)}"; }

env_permissions() {
  if [[ -e $ENV_PATH ]]; then permissions "$ENV_PATH"; else echo "$(new_file_owner) 600"; fi
}

compose_permissions() {
  local now
  now=$(permissions "$COMPOSE_PATH" 2>/dev/null) || now="$(new_file_owner) 644"
  echo "${STACK_OWNER:-${now% *}} ${now##* }"
}

# An unknown user, or one that only root could give a file to, must not show up half-way.
check_owners() {
  local wanted
  for wanted in "$(env_permissions)" "$(compose_permissions)"; do
    rm -f -- "$SCRATCH/owned" && : >"$SCRATCH/owned"
    chown -- "${wanted% *}" "$SCRATCH/owned" 2>/dev/null ||
      die "$SEAT: cannot give a file in $STACK_DIR to ${wanted% *}" "Check the stack's owner, or set sudo: true in the host file."
  done
}

install_files() {
  if noted made-folder; then chown -- "$(new_file_owner)" "$STACK_DIR"; fi
  draft_env
  if ! same_bytes "$SCRATCH/.env" "$ENV_PATH"; then
    # Rollback uses this to tell whether someone else has edited the file since.
    if ! env_was_edited; then digest <"$SCRATCH/.env" >>"$BACKUP/env.written"; fi
    replace_file "$SCRATCH/.env" "$ENV_PATH" "$(env_permissions)"
    say "$ENV_PATH: ${SETTINGS[*]:-created}"
  fi
  if ! same_bytes "$WANTED_COMPOSE" "$COMPOSE_PATH"; then
    replace_file "$WANTED_COMPOSE" "$COMPOSE_PATH" "$(compose_permissions)"
    say "$COMPOSE_PATH: installed"
  fi
}

env_was_edited() {
  [[ -e $ENV_PATH ]] && ! same_bytes "$ENV_PATH" "$BACKUP/env" && ! grep -qs "$(digest <"$ENV_PATH")" "$BACKUP/env.written"
}

# restore_file COPY FILE: where there is no copy, there was no file.
restore_file() {
  if [[ ! -e $1 ]]; then
    [[ ! -e $2 ]] || say "$2: removed, as there was none before"
    rm -f -- "$2"
  elif ! same_bytes "$1" "$2" || [[ $(permissions "$2") != "$(<"$1.permissions")" ]]; then
    replace_file "$1" "$2" "$(<"$1.permissions")"
    say "$2: restored"
  fi
}

restore_files() {
  if env_was_edited; then
    save_file "$ENV_PATH" "$STATE/env.before-rollback"
    warn "$ENV_PATH was edited after the rollout; that version is kept as $STATE/env.before-rollback"
  fi
  restore_file "$BACKUP/env" "$ENV_PATH"
  restore_file "$BACKUP/compose" "$COMPOSE_PATH"
}
