main() {
  local folder answer status id
  answer_help "$@"
  start_trace
  take_resume "$@"
  folder=$(dirname -- "$(realpath -- "${BASH_SOURCE[0]}")")
  if ! command -v sbatch >/dev/null; then
    echo "submit.sh: sbatch is not on PATH; run this on a login node" >&2
    return 1
  fi
  if is_relative_image "$image" && [[ ! -e $image ]]; then
    echo "submit.sh: there is no image $image in $PWD; submit from its folder, or give container.image in full" >&2
    return 1
  fi
  if ! { enter_new_run_dir "$folder" && write_resume; }; then
    echo "submit.sh: cannot make a run folder in ${BENCHMARK_LOGS_DIR:-$logs_dir}" >&2
    return 1
  fi
  # job.slurm takes the folder by removing this mark, so that no two runs share it.
  mkdir .unclaimed

  # Inside an allocation, its sizes would reach the new job's srun.
  [[ -z ${SLURM_JOB_ID-} ]] ||
    unset "${!SLURM_MEM_PER_@}" "${!SLURM_CPUS_PER_@}" "${!SLURM_GPUS@}" "${!SLURM_NTASKS@}" "${!SLURM_STEP@}" SLURM_{NPROCS,TRES_PER_TASK}
  answer=$(RIGSMITH_SUBMIT=$folder/submit.sh sbatch --parsable "${arguments[@]}" "$RUN_DIR/job.slurm")
  status=$?
  if [[ ${answer##*$'\n'} =~ ^(Submitted batch job )?([0-9]+) ]]; then
    id=${BASH_REMATCH[2]}
    # status.json comes only when the job starts.
    echo "{\"format\": 1, \"jobId\": \"$id\", \"resumes\": $(json_string "$resumed_run")}" >submission.json
    echo "Logs and results: $RUN_DIR" >&2
    echo "$id"
  else
    [[ -z $answer ]] || echo "$answer" >&2
    rmdir .unclaimed logs 2>/dev/null && rm -rf -- "${job_files[@]}" resume.{txt,json} && rmdir -- "$RUN_DIR"
  fi
  return "$status"
}
