# --- Resuming a run ---

resumed_run=''
declare -A passed=() # the result of each point that passed, and `eval`

# Takes `--resume RUN` for itself, and leaves the rest in `arguments`.
take_resume() { # ARGUMENT...
  arguments=()
  while (($# > 0)); do
    [[ $1 != --resume=* ]] || set -- --resume "${1#*=}" "${@:2}"
    if [[ $1 == --resume ]]; then read_resumed "${2-}" && shift; else arguments+=("$1"); fi
    shift
  done
}

read_resumed() { # RUN
  local run=$1 own status='' line
  own=$(dirname -- "$(realpath -- "$0")")
  [[ -z $resumed_run ]] || cannot_resume "a run resumes only one other"
  [[ -n $run && -f $run/plan.json && -d $run/logs ]] || cannot_resume "it is not a run's folder"
  [[ $(<"$run/plan.json") == "$(<"$own/plan.json")" && $(cat "$run/setup.sh" 2>/dev/null) == "$(cat "$own/setup.sh" 2>/dev/null)" ]] ||
    cannot_resume "it ran a different plan, so its figures and the new ones would not belong together"
  [[ ! -f $run/status.json ]] || status=$(tr -d '\n' <"$run/status.json")
  check_same_weights
  check_has_ended

  [[ ! -f $run/resume.txt ]] || { read -r _ && while read -r line; do passed[$line]=1; done; } <"$run/resume.txt"
  while read -r line; do
    [[ $line =~ \"result\":\ *\"([^\"]+)\".*\"state\":\ *\"passed\" ]] || continue
    # A result that has been deleted is measured again.
    [[ ! -f $run/${BASH_REMATCH[1]} && $line == *'"completed": '[0-9]* ]] || passed[${BASH_REMATCH[1]}]=1
  done < <(tr '{' '\n' <<<"$status")
  [[ ! $status =~ \"eval\":\ *\{\ *\"state\":\ *\"passed\" ]] || passed[eval]=1
  has_steps_left <"$run/plan.json" || cannot_resume "it has no point or evaluation left to run"
  resumed_run=$(realpath -- "$run")
}

cannot_resume() { # REASON
  echo "${0##*/}: cannot resume '$run': $1" >&2
  exit 1
}

check_same_weights() {
  local model=${MODEL_DIR:-$model_path}
  [[ $model == /* || ! -e $model ]] || model=$(realpath -ms -- "$model")
  [[ $status != *'"modelDir":'* || $status == *"\"modelDir\": $(json_string "$model")"* ]] ||
    cannot_resume "its weights were not those in $model; set MODEL_DIR to the modelDir of its status.json"
}

# Only Slurm can tell a run that goes on from one that was lost.
check_has_ended() {
  local record=$status state
  [[ -z $status || $status =~ \"state\":\ *\"RUNNING\" ]] || return 0
  [[ -n $status || ! -f $run/submission.json ]] || record=$(<"$run/submission.json")
  [[ $record =~ \"jobId\":\ *\"([0-9]+)\" ]] || return 0
  state=$(unset "${!SQUEUE_@}" && squeue --noheader --jobs="${BASH_REMATCH[1]}" --format=%T 2>/dev/null)
  [[ -z $state ]] || cannot_resume "its job ${BASH_REMATCH[1]} is still $state"
}

has_steps_left() { # <PLAN
  local line
  while IFS= read -r line; do
    [[ $line != '  "eval": {' || -n ${passed[eval]-} ]] || return 0
    [[ ! $line =~ ^\ *\"result\":\ \"([^\"]+\.json)\" || -n ${passed[${BASH_REMATCH[1]}]-} ]] || return 0
  done
  return 1
}

# In the new run's folder: the run that it resumes, and then each step to leave out.
write_resume() {
  [[ -z $resumed_run ]] || printf '%s\n' "$resumed_run" "${!passed[@]}" >resume.txt
}
