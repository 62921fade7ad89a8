# shellcheck shell=bash disable=SC2034,SC2154
# --- Slurm's part ---

starter=srun

start_nodes() { exec srun "${srun_options[@]}" "${launch[@]}"; }

# Slurm runs a spooled copy of this script, so its own path says nothing about its folder.
enter_run_dir() {
  local folder submitted
  for folder in "${SLURM_SUBMIT_DIR-}" "$PWD"; do
    rmdir -- "$folder/.unclaimed" 2>/dev/null && cd -- "$folder" && RUN_DIR=$PWD && return
  done
  # Requeued, or given to sbatch without submit.sh.
  submitted=$(job_record)
  submitted=${submitted#*Command=}
  for folder in "$(dirname -- "${submitted%%$'\n'*}")" "${SLURM_SUBMIT_DIR-}" "$(dirname -- "$0")"; do
    [[ -f $folder/server.sh ]] || continue
    enter_new_run_dir "$folder" && return
    echo "FAILED: cannot make a run folder in ${BENCHMARK_LOGS_DIR:-$logs_dir}"
    exit 1
  done
  echo "FAILED: cannot find server.sh; submit the job with its submit.sh"
  exit 1
}

job_record() { timeout 5 scontrol show job "${SLURM_JOB_ID-}" 2>/dev/null; }

on_signal() {
  # Slurm signals all nodes at once, so a failure of a moment ago is only that signal's effect.
  [[ $state != FAILED ]] || ((SECONDS - ended_at > 1)) || state=RUNNING
  case $(job_record) in
  *JobState=TIMEOUT* | *Reason=TimeLimit*) end_with TIMEOUT '' slurm "the job reached its time limit" ;;
  *JobState=NODE_FAIL* | *Reason=NodeDown*) end_with FAILED '' slurm "a node failed" ;;
  *) end_with CANCELLED '' slurm "the job was cancelled" ;;
  esac
}
