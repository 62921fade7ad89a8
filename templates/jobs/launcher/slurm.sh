# --- Slurm's part ---

starter=srun

start_nodes() { exec srun "${srun_options[@]}" "${launch[@]}"; }

on_each_node() { timeout 60 srun "--nodes=$node_count" --ntasks-per-node=1 --distribution=cyclic "${chosen_nodes[@]}" "$@" </dev/null; }

# submit.sh names itself, since the run's folder has no copy of it.
resume_command() { if [[ -n ${RIGSMITH_SUBMIT-} ]]; then printf %q "$RIGSMITH_SUBMIT"; else echo rigsmith submit; fi; }

enter_run_dir() {
  rmdir -- "$job_folder/.unclaimed" 2>/dev/null && cd -- "$job_folder" && RUN_DIR=$PWD && return
  # Requeued, given to sbatch without submit.sh, or run inside an allocation. Slurm's own output is then elsewhere.
  enter_new_run_dir "$job_folder" && transcript=$RUN_DIR/run.out && return
  echo "FAILED: cannot make a run folder in ${BENCHMARK_LOGS_DIR:-$logs_dir}"
  exit 1
}

job_record() { timeout 5 scontrol show job "${SLURM_JOB_ID-}" 2>/dev/null; }

on_signal() { # NAME
  local record signalled_at=$SECONDS
  record=$(job_record)
  if [[ $1 == "${warning_signal-}" && $record == *JobState=RUNNING* ]]; then
    on_warning
    return
  fi
  trap '' TERM # a second one would cut the verdict short
  # Slurm signals all nodes at once, so a failure of a moment ago is only that signal's effect.
  [[ $state != FAILED ]] || ((signalled_at - ended_at > 1)) || state=RUNNING
  # A requeued job is COMPLETING like any other until its nodes are free.
  [[ ! $record =~ Restarts=([0-9]+) ]] || ((BASH_REMATCH[1] <= ${SLURM_RESTART_COUNT:-0})) || record+=' JobState=REQUEUED'
  case $record in
  *JobState=TIMEOUT* | *Reason=TimeLimit*) end_with TIMEOUT '' slurm "the job reached its time limit" ;;
  *JobState=NODE_FAIL* | *Reason=NodeDown*) end_with FAILED '' slurm "a node failed" ;;
  *JobState=REQUEUE* | *JobState=PENDING* | *Reason=BeginTime*) end_with CANCELLED '' slurm "the job was requeued" ;;
  *) end_with CANCELLED '' slurm "the job was cancelled" ;;
  esac
}
