# shellcheck shell=bash
# A stack's files: backing them up and bringing them back.

backup_holder() { cat "$BACKUP/rollout" 2>/dev/null || true; }
has_backup() { [[ $(backup_holder) == "$ROLLOUT_ID" ]]; }

# save_file FILE COPY: the copy is private, whoever may read the file.
save_file() {
  [[ -e $1 ]] || return 0
  cat -- "$1" >"$2"
  permissions "$1" >"$2.permissions"
}

# save_other_files BACKUP: the copy of the Nth name in `files` is `file.N`. A
# rollout that took over may install files that the first one did not.
save_other_files() {
  local name saved=()
  [[ ! -e $1/files ]] || mapfile -t saved <"$1/files"
  list_files
  for name in "${FILES[@]:1}" "${RECORD#"$STACK_DIR"/}"; do
    ! among "$name" "${saved[@]}" || continue
    save_file "$STACK_DIR/$name" "$1/file.${#saved[@]}"
    saved+=("$name")
    printf '%s\n' "$name" >>"$1/files"
  done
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
    save_other_files "$BACKUP"
    say "keeping this rollout's backup in $BACKUP"
    return 0
  fi
  rm -rf -- "$draft"
  mkdir -- "$draft"
  save_file "$ENV_PATH" "$draft/env"
  save_file "$COMPOSE_PATH" "$draft/compose"
  save_other_files "$draft"
  ! noted made-folder || : >"$draft/made-folder"
  echo "$ROLLOUT_ID" >"$draft/rollout"
  drop_old_backups
  mv -- "$draft" "$BACKUP"
  say "saved in $BACKUP"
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

# restore_compose COPY NAME: an edit from after the rollout is kept aside.
restore_compose() {
  local path=$STACK_DIR/$2
  [[ ! -e $path ]] || same_bytes "$1" "$path" || is_ours "$2" || is_installed "$2" || keep_copy "$2"
  restore_file "$1" "$path"
  [[ ! -e $1 ]] || rm -f -- "$(kept_path "$1" "$2")"
  [[ -e $1 || $2 != */* ]] || (cd -- "$STACK_DIR" && rmdir -p -- "${2%/*}" 2>/dev/null) || true
}

# In a file that was edited since, only the rollout's keys go back: a key that was rotated stays so.
restore_env() {
  local key value earlier=() added=()
  env_was_edited || {
    restore_file "$BACKUP/env" "$ENV_PATH"
    return
  }
  for key in $(cat "$BACKUP/env.keys" 2>/dev/null || stack_keys); do
    key=${key%%=*}
    if value=$(dotenv_get "$BACKUP/env" "$key"); then earlier+=("$key=$value"); else added+=("$key"); fi
  done
  dotenv_without "$ENV_PATH" "${added[@]}" >"$SCRATCH/env.shorter"
  dotenv_edit "$SCRATCH/env.shorter" "${earlier[@]}" >"$SCRATCH/.env"
  ! same_bytes "$SCRATCH/.env" "$ENV_PATH" || return 0
  replace_file "$SCRATCH/.env" "$ENV_PATH" "$(permissions "$ENV_PATH")"
  say "$ENV_PATH was edited after the rollout, so only the rollout's keys were restored"
}

# The record comes last, as it tells the rollout's files from edited ones.
restore_files() {
  local at copy='' saved=()
  restore_env
  restore_compose "$BACKUP/compose" "$STACK_FILE"
  [[ ! -e $BACKUP/files ]] || mapfile -t saved <"$BACKUP/files"
  for at in "${!saved[@]}"; do
    if [[ $STACK_DIR/${saved[at]} == "$RECORD" ]]; then copy=$BACKUP/file.$at; else restore_compose "$BACKUP/file.$at" "${saved[at]}"; fi
  done
  [[ -z $copy ]] || restore_file "$copy" "$RECORD" >/dev/null
}
