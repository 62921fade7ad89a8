# --- Resuming a run ---

resumed_run='' resume_json=''

# Takes `--resume RUN` for itself, and leaves the rest in `arguments`.
take_resume() { # ARGUMENT...
  arguments=()
  while (($# > 0)); do
    [[ $1 != --resume=* ]] || set -- --resume "${1#*=}" "${@:2}"
    if [[ $1 == --resume ]]; then plan_resume "${2-}" && shift; else arguments+=("$1"); fi
    shift
  done
}

# The runner decides what to keep, and says what it does not.
plan_resume() { # RUN
  local run=$1 model=${MODEL_DIR:-$model_path} own python
  own=$(dirname -- "$(realpath -- "$0")")
  [[ -z $resumed_run ]] || cannot_resume "a run resumes only one other"
  [[ -d $run ]] || cannot_resume "it is not a run's folder"
  python=$(python3 -Ic 'import sys; assert sys.version_info >= (3, 9); print(sys.executable)' 2>/dev/null) ||
    cannot_resume "that needs python3 3.9 or later on PATH"
  [[ $model == /* || ! -e $model ]] || model=$(realpath -ms -- "$model")
  resumed_run=$(realpath -- "$run")
  resume_json=$(cd -- "$own" && "$python" -BES -X utf8 lib/runner plan-resume "$resumed_run" "$model") ||
    cannot_resume "${resume_json:-its files are not those of a run}"
}

cannot_resume() { # REASON
  echo "${0##*/}: cannot resume '$run': $1" >&2
  exit 1
}

# In the new run's folder.
write_resume() {
  [[ -z $resumed_run ]] || { printf '%s\n' "$resume_json" >resume.json && printf '%s\n' "$resumed_run" >resume.txt; }
}
