# shellcheck shell=bash
# shellcheck disable=SC2034 # The steps read FORCE.
# The command line, and how a step is run. apply.sh sets BUNDLE to its own folder.

# By name, as a copy over an older folder leaves files behind.
for part in base facts vllm lock dotenv files backup compose images container \
  neighbours memory rollout rollback; do
  # shellcheck source=/dev/null
  source "$BUNDLE/lib/$part.sh"
done

usage() {
  cat <<USAGE
Usage: apply.sh [--dry-run] [--rollback] [--force]

Rolls out the seats of this host, one at a time. It is safe to run again.

  --dry-run     say what differs from what runs, check live memory, and change nothing
  --rollback    bring back the files and containers from before this rollout
  --force       replace files that were edited on the host, and let a secret become
                empty; with --rollback, go back without the memory gate, or though
                the earlier image is gone
  --take-over   adopt the lock and backups of another rollout that did not finish
  --step NAME [SEAT]   run one step, as the playbooks do

RIGSMITH_FORCE=1 means --force. With RIGSMITH_TRACE=1,
each command is shown on standard error as it is written.
USAGE
}

# `set -x` would show the values of .env, so commands are shown unexpanded. The
# descriptor keeps them out of the error output that functions capture.
start_trace() {
  exec {TRACE_FD}>&2
  set -o functrace
  trap 'printf "+ %(%T)T %s:%d: %s\n" -1 "${FUNCNAME[0]-}" "$LINENO" "$BASH_COMMAND" >&"$TRACE_FD"' DEBUG
}

# run_step NAME [SEAT]
run_step() {
  local function=step_${1//-/_}
  declare -F "$function" >/dev/null || die "no step is named '$1'"
  [[ $DRY_RUN == true || $1 == begin* ]] || hold_locks
  if (($# > 1)); then
    use_seat "$2"
    [[ $1 == gate ]] || ! noted "$SEAT.done" || return 0
  fi
  "$function"
}

# step NAME SEAT TITLE: one line of apply.sh's lists; SEAT is - for the whole host.
step() {
  [[ $DRY_RUN == false || $1 == begin* || $1 == gate || $1 == restore-files ]] || return 0
  if [[ $2 == - ]]; then
    progress "==> $3"
    run_step "$1"
  elif [[ $1 == gate ]] || ! is_done "$2"; then
    progress "==> $3"
    run_step "$1" "$2"
  fi
}

is_done() { use_seat "$1" && noted "$SEAT.done"; }

on_exit() {
  local status=$?
  rm -rf -- "$SCRATCH"
  ((status == 0)) || after_failure
}

prepare() {
  # The variable keeps a sudo that does not lead to root from being asked forever.
  if [[ $NEEDS_ROOT == true && $EUID != 0 && -z ${RIGSMITH_ASKED_SUDO-} ]]; then
    exec sudo env RIGSMITH_ASKED_SUDO=1 RIGSMITH_TRACE="${RIGSMITH_TRACE-}" RIGSMITH_FORCE="${RIGSMITH_FORCE-}" \
      bash "$BUNDLE/${0##*/}" "$@"
  fi
  # Drafts, backups and what Compose prints all hold secrets.
  umask 077
  SCRATCH=$(mktemp -d)
  trap on_exit EXIT
  trap 'exit 130' INT
  trap 'exit 143' TERM HUP
}

main() {
  local option action=rollout
  shopt -s inherit_errexit
  for option; do
    [[ $option != -h && $option != --help ]] || { usage && return; }
  done
  [[ ${RIGSMITH_TRACE-} != 1 ]] || start_trace
  DRY_RUN=false FORCE=false
  [[ ${RIGSMITH_FORCE-} != 1 ]] || FORCE=true
  describe_host

  case ${1-}/$# in
    --is-done/2)
      is_done "$2"
      return
      ;;
    --step/[23])
      # The playbook's own sudo, or become, has already been applied.
      NEEDS_ROOT=false prepare
      run_step "${@:2}"
      return
      ;;
  esac

  for option; do
    case $option in
      --dry-run) DRY_RUN=true ;;
      --force) FORCE=true ;;
      --rollback) action=rollback ;;
      --take-over) action=take_over ;;
      *) usage >&2 && return 2 ;;
    esac
  done
  [[ $action != take_over || $# == 1 ]] || { usage >&2 && return 2; }
  if ((${#SEATS[@]} == 0)); then
    echo 'This host has no vLLM seat, so there is nothing to do.'
    name_leftovers
    return
  fi
  prepare "$@"
  "$action"
  if [[ $DRY_RUN == true ]]; then progress 'Dry run: nothing was changed.'; else progress 'Done.'; fi
}
