# shellcheck shell=bash
# The lock: a file in every stack's .rigsmith/run that names the rollout. It
# outlives a failed run, so that no other rollout builds on a half-made change.
# Notes for later steps lie beside it and go with it.

LOCKED=false

note() { : >"$RUN/$1"; }
noted() { [[ -e $RUN/$1 ]]; }
lock_holder() { cat "$RUN/lock" 2>/dev/null || true; }

# process_stamp PID: tells a live process from a later one with its number.
process_stamp() {
  local stat fields
  stat=$(cat "/proc/$1/stat" 2>/dev/null) || return 0
  read -ra fields <<<"${stat##*) }"
  [[ ${fields[0]} == Z ]] || echo "$1 ${fields[19]}"
}

refuse_live_run() {
  local stamp
  stamp=$(cat "$RUN/process" 2>/dev/null) || return 0
  [[ -z $stamp || ${stamp% *} == "$$" || $(process_stamp "${stamp% *}") != "$stamp" ]] ||
    die "process ${stamp% *} holds the lock $RUN/lock and is still at work" 'Wait for it, or stop it and run this again.'
}

refuse_other_rollout() {
  local holder
  holder=$(lock_holder)
  [[ -z $holder || $holder == "$ROLLOUT_ID" ]] ||
    die "rollout $holder did not finish, and holds the lock $RUN/lock" \
      'Run that rollout again, or its rollback. To go on from its backups with this one, first run:' \
      "bash ${BUNDLE@Q}/apply.sh --take-over"
}

check_locks() {
  local name
  for name in "${STACKS[@]}"; do
    use_stack "$name"
    refuse_live_run
    refuse_other_rollout
  done
}

take_locks() {
  local name made
  check_locks
  for name in "${STACKS[@]}"; do
    use_stack "$name"
    [[ -d $STACK_DIR ]] && made=false || made=true
    (umask 022 && mkdir -p -- "$RUN") || die "cannot write in $STACK_DIR" 'Run as a user who can, or set sudo: true in the host file.'
    LOCKED=true
    # The stack's folder may be a git checkout, and a backup holds a copy of .env.
    [[ -s $STATE/.gitignore ]] || (umask 022 && echo '*' >"$STATE/.gitignore")
    [[ $made == false ]] || note made-folder
    # Of two rollouts that start together, only one can create the file.
    (set -o noclobber && echo "$ROLLOUT_ID" >"$RUN/lock") 2>/dev/null || refuse_other_rollout
    echo "$ROLLOUT_ID" >"$RUN/lock"
    rm -f -- "$RUN"/*.done "$RUN"/*.restart
  done
  hold_locks
}

# Every later step proves that the lock is this rollout's, and signs it.
hold_locks() {
  use_stack "${STACKS[0]}"
  refuse_live_run
  refuse_other_rollout
  [[ -n $(lock_holder) ]] || die 'this rollout does not hold the lock' 'Start again from the first step.'
  process_stamp $$ >"$RUN/process"
  LOCKED=true
}

release_locks() {
  local name made
  for name in "${STACKS[@]}"; do
    use_stack "$name"
    [[ $(lock_holder) == "$ROLLOUT_ID" ]] || continue
    noted made-folder && made=true || made=false
    rm -rf -- "$RUN"
    rmdir -- "$STATE/kept" 2>/dev/null || true
    [[ $(ls -A -- "$STATE") != .gitignore ]] || rm -r -- "$STATE"
    [[ $made == false ]] || rmdir -- "$STACK_DIR" 2>/dev/null || true
  done
  LOCKED=false
}

# Makes an unfinished rollout's lock and backups this one's: after a recipe is
# fixed, the state to go back to is still the one before the failure.
take_over() {
  local name holder
  for name in "${STACKS[@]}"; do
    use_stack "$name"
    refuse_live_run
    holder=$(lock_holder)
    [[ -n $holder ]] || continue
    [[ $(backup_holder) != "$holder" ]] || echo "$ROLLOUT_ID" >"$BACKUP/rollout"
    echo "$ROLLOUT_ID" >"$RUN/lock"
    say "$STACK: took over from rollout $holder"
  done
}

# After a failure the lock stays only if there is something to finish or undo.
after_failure() {
  local name
  [[ $LOCKED == true ]] || return 0
  for name in "${STACKS[@]}"; do
    use_stack "$name"
    noted changed || continue
    echo "Halted. Run the same again to go on, or roll back; until then rollout $ROLLOUT_ID keeps the lock." >&2
    return 0
  done
  release_locks
  echo 'Halted. Nothing was changed.' >&2
}
