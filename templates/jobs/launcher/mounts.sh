# The run's folder and the model keep their paths inside the container.
add_own_mounts() {
  local own=("$RUN_DIR")
  [[ $MODEL_DIR == "$mounted_model" || $MODEL_DIR != /* || ! -e $MODEL_DIR ]] || own+=("$MODEL_DIR")
  [[ ${own[*]} != *[:,]* ]] ||
    end_with FAILED '' job.slurm "cannot mount a path that holds ':' or ',': ${own[*]}" || return
  mounts+=("$RUN_DIR:$RUN_DIR" ${own[1]:+"$MODEL_DIR:$MODEL_DIR:ro"})
}
