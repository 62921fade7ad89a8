# shellcheck shell=bash disable=SC2034,SC2154
# Makes RUN_DIR, a new folder that holds a copy of the job's files, and enters it.
# The run uses the copy, so regenerating the job cannot change a run that waits in the queue.
enter_new_run_dir() { # JOB_FOLDER
  local parent stamp attempt
  parent=$(realpath -ms -- "${BENCHMARK_LOGS_DIR:-$logs_dir}")/$job_name
  stamp=$(date -u +%Y%m%d-%H%M%S)
  mkdir -p -- "$parent" || return
  for ((attempt = 1; ; attempt++)); do
    RUN_DIR=$parent/$stamp-$attempt
    mkdir -- "$RUN_DIR" 2>/dev/null && break
    [[ -e $RUN_DIR ]] || return
  done
  # A relative MODEL_DIR would mean something else from the new folder.
  [[ ! -e ${MODEL_DIR-} ]] || MODEL_DIR=$(realpath -ms -- "$MODEL_DIR")
  (cd -- "$1" && cp -- "${job_files[@]}" "$RUN_DIR") && cd -- "$RUN_DIR" && mkdir logs
}
