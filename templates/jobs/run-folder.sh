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
  # A relative path would mean something else from the new folder.
  local model=${MODEL_DIR:-$model_path}
  [[ $model == /* || ! -e $model ]] || { MODEL_DIR=$(realpath -ms -- "$model") && export MODEL_DIR; }
  export RIGSMITH_START_DIR=${RIGSMITH_START_DIR:-$PWD}
  (cd -- "$1" && cp -- "${job_files[@]}" "$RUN_DIR") && cd -- "$RUN_DIR" && mkdir logs
}

# Whether an image is a file or a folder whose path counts from where the job was submitted.
is_relative_image() { [[ $1 != /* && $1 != *://* && $1 =~ ^\.|\.(sif|sqsh|squashfs)$ ]]; }
