# shellcheck shell=bash disable=SC2034,SC2154
# --- How the job runs ---

state=RUNNING

main() {
  trap on_signal TERM INT
  begin_phase check
  enter_run_dir
  export RUN_DIR MODEL_DIR=${MODEL_DIR:-$model_path} RIGSMITH_SUPERVISED=1
  echo "Logs and results: $RUN_DIR"
  write_status
  if find_addresses && prepare_launch && [[ $state == RUNNING ]]; then
    supervise_nodes
  fi
  begin_phase ''
  write_status
  print_verdict
  [[ $state == COMPLETED ]]
}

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

supervise_nodes() {
  local pipes srun_pid line status last_words=()
  pipes=$(mktemp -d) && mkfifo "$pipes/in" "$pipes/out" || end_with FAILED '' job.slurm "cannot make pipes in ${TMPDIR:-/tmp}" || return
  srun "${srun_options[@]}" "${launch[@]}" <"$pipes/in" >"$pipes/out" 2>&1 &
  srun_pid=$!
  exec {to_nodes}<>"$pipes/in" {from_nodes}<"$pipes/out"
  rm -r -- "$pipes"

  # A little later than the nodes' own deadlines, which name a better cause.
  checked_nodes=0 deadline=$((SECONDS + ready_seconds + 10))
  while :; do
    # Polled, because bash can abandon a trap that interrupts a timed read.
    if read -r -t 0 -u "$from_nodes"; then
      IFS= read -r -u "$from_nodes" line || [[ -n $line ]] || break
      on_line "$line"
    else
      { sleep 0.1; } 2>/dev/null
    fi
    [[ -z $deadline ]] || ((SECONDS <= deadline)) || on_deadline || break
  done
  wait "$srun_pid"
  status=$?
  end_with FAILED '' srun "ended with status $status before the run did" '' "${last_words[@]}"
  return 0
}

on_line() {
  local rank event fields
  # A runtime's unfinished line may come first.
  if [[ $1 != *@rigsmith$'\x1f'* ]]; then
    printf '%s\n' "$1"
    last_words=("${last_words[@]:${#last_words[@]}>9}" "$1")
    return
  fi
  [[ $state == RUNNING ]] || return 0
  IFS=$'\x1f' read -r -a fields <<<"$1"$'\x1f'
  rank=${fields[1]} event=${fields[2]} fields=("${fields[@]:3}")
  case $event in
  checked) ((++checked_nodes < node_count)) || start_engines ;;
  phase) begin_phase "${fields[0]}" && write_status ;;
  point) add_point "${fields[@]}" && write_status ;;
  url) url=${fields[0]} && write_status ;;
  log) log_tails[rank]+=${fields[0]-}$'\n' ;;
  failed)
    mapfile -t -O 4 fields < <(printf '%s' "${log_tails[rank]-}")
    end_with FAILED "${fields[@]}"
    ;;
  finished) end_with COMPLETED ;;
  esac
}

start_engines() {
  echo go >&"$to_nodes"
  deadline=''
  begin_phase boot
  write_status
}

# Only the first verdict counts: what fails while the job ends is no cause. Returns false.
end_with() { # STATE [NODE PROGRAM REASON [LOG LINE...]]
  [[ $state == RUNNING ]] || return 1
  state=$1 cause=("${@:2}") ended_at=$SECONDS deadline=$((SECONDS + 6))
  if [[ -n ${to_nodes-} ]]; then
    echo stop >&"$to_nodes"
    exec {to_nodes}>&-
    to_nodes=''
  fi
  begin_phase shutdown
  [[ -z ${RUN_DIR-} ]] || write_status
  return 1
}

# Returns false when there is nothing left to wait for.
on_deadline() {
  if [[ $state == RUNNING ]]; then
    end_with FAILED '' srun "only $checked_nodes of $node_count nodes started within $ready_seconds s" '' "${last_words[@]}"
  elif [[ -z ${forced-} ]]; then
    forced=1 deadline=$((SECONDS + 3))
    kill -TERM "$srun_pid" 2>/dev/null
  else
    kill -KILL "$srun_pid" 2>/dev/null
    return 1
  fi
  return 0
}

on_signal() {
  # Slurm signals all nodes at once, so a failure of a moment ago is only that signal's effect.
  [[ $state != FAILED ]] || ((SECONDS - ended_at > 1)) || state=RUNNING
  case $(job_record) in
  *JobState=TIMEOUT* | *Reason=TimeLimit*) end_with TIMEOUT '' slurm "the job reached its time limit" ;;
  *JobState=NODE_FAIL* | *Reason=NodeDown*) end_with FAILED '' slurm "a node failed" ;;
  *) end_with CANCELLED '' slurm "the job was cancelled" ;;
  esac
}
