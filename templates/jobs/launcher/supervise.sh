# --- How the job runs ---

state=RUNNING offsets=() holding=0 held=()
declare -A parts=() # of long lines, by rank and process
transcript='' # a file that also gets the output, where nothing else keeps it

main() {
  answer_help "$@"
  refuse_arguments "$@"
  start_trace
  trap 'catch on_signal TERM' TERM
  trap 'catch on_signal INT' INT
  trap : USR1 USR2
  [[ ${warning_signal:-TERM} == @(TERM|INT) ]] || trap 'catch on_warning' "$warning_signal"
  begin_phase check
  enter_run_dir
  export RUN_DIR MODEL_DIR=${MODEL_DIR:-$model_path} RIGSMITH_SUPERVISED=1
  show "Logs and results: $RUN_DIR"
  undisturbed reserve_status
  undisturbed write_status
  if find_addresses && prepare_launch && [[ $state == RUNNING ]]; then
    supervise_nodes
  fi
  holding=1 # the verdict stands
  begin_phase ''
  write_record
  write_last_status
  print_verdict
  [[ $state == COMPLETED ]]
}

catch() { # HANDLER [SIGNAL]
  if ((holding)); then held+=("$*"); else "$@"; fi
}

# Signals wait for this to return, or their handlers would write into a half-changed status.
undisturbed() { # FUNCTION ARGUMENT...
  local handler handlers
  holding=1
  "$@"
  holding=0
  handlers=("${held[@]}") held=()
  for handler in "${handlers[@]}"; do $handler; done
}

on_warning() { show "Slurm warns that the time limit is near"; }

show() { # LINE...
  [[ -z $transcript ]] || printf '%s\n' "$@" >>"$transcript"
  printf '%s\n' "$@"
}

supervise_nodes() {
  local - pipes nodes_pid line status first_words=() last_words=()
  pipes=$(mktemp -d) && mkfifo "$pipes/in" "$pipes/out" || end_with FAILED '' job.slurm "cannot make pipes in ${TMPDIR:-/tmp}" || return
  start_nodes <"$pipes/in" >"$pipes/out" 2>&1 &
  nodes_pid=$!
  exec {to_nodes}<>"$pipes/in" {from_nodes}<"$pipes/out"
  rm -r -- "$pipes"

  # A little later than the nodes' own deadlines, which name a better cause.
  checked_nodes=0 deadline=$((SECONDS + ready_seconds + 10))
  set +x
  while :; do
    # Polled, because bash can abandon a trap that interrupts a timed read.
    if read -r -t 0 -u "$from_nodes"; then
      IFS= read -r -u "$from_nodes" line || [[ -n $line ]] || break
      undisturbed on_line "$line"
    else
      { sleep 0.1; } 2>/dev/null
    fi
    [[ $state != RUNNING ]] || undisturbed watch_nodes
    # By the file's time, a reader tells a run that goes on from one that was killed.
    ((SECONDS < ${next_status:=20})) || { next_status=$((SECONDS + 20)) && undisturbed write_status; }
    [[ -z $deadline ]] || ((SECONDS <= deadline)) || on_deadline || break
  done
  wait "$nodes_pid"
  status=$?
  settle_failure
  fail_launch "ended with status $status before the run did"
  return 0
}

on_line() {
  local rank event fields
  # A runtime's unfinished line may come first.
  if [[ $1 != *@rigsmith$'\x1f'* ]]; then
    show "$1"
    ((${#first_words[@]} >= 2000)) || first_words+=("$1")
    last_words=("${last_words[@]:${#last_words[@]}>9}" "$1")
    return
  fi
  [[ $state == RUNNING ]] || return 0
  IFS=$'\x1f' read -r -a fields <<<"$1"$'\x1f'
  rank=${fields[1]} event=${fields[2]} fields=("${fields[@]:3}")
  case $event in
  part | last-part)
    parts[$rank ${fields[0]}]+=${1#*$'\x1f'"$event"$'\x1f'*$'\x1f'}
    [[ $event == last-part ]] || return 0
    on_line $'@rigsmith\x1f'"$rank"$'\x1f'"${parts[$rank ${fields[0]}]}"
    parts[$rank ${fields[0]}]=''
    ;;
  service) service_facts+=("$(json_string "${fields[0]}"): ${fields[1]}") ;;
  checked) ((++checked_nodes < node_count)) || start_services ;;
  offset) agree_on_offset "$rank" "${fields[0]}" ;;
  phase) begin_phase "${fields[0]}" && write_status ;;
  alive) heard_at[rank]=$clock ;;
  point) points+=("${fields[0]}") && write_status ;;
  search) searches+=("${fields[0]}") && write_status ;;
  evaluated) evaluation=${fields[0]} && write_status ;;
  profiled) profiles+=("${fields[0]}") && write_status ;;
  resumable) is_resumable=${fields[0]} ;;
  transfers) kv_transfers=${fields[0]} ;;
  url) url=${fields[0]} && write_status ;;
  record) add_to_record "${fields[@]}" ;;
  recorded) write_record ;;
  log) log_tails["$rank ${fields[0]}"]+=${fields[1]-}$'\n' ;;
  failed) on_failure "$rank" "${fields[@]}" ;;
  answered) ((++answered_nodes < node_count)) || settle_failure ;;
  finished) ((${#failure[@]} > 0)) || end_with COMPLETED ;;
  esac
}

# Each node names the lowest offset at which its ports are free. They try again from the highest until all name the same.
agree_on_offset() { # RANK OFFSET
  local offset highest=$2 word=agreed
  offsets[$1]=$2
  ((${#offsets[@]} == node_count)) || return 0
  for offset in "${offsets[@]}"; do
    ((offset == $2)) || word=again
    ((offset <= highest)) || highest=$offset
  done
  offsets=()
  echo "$word $highest" >&"$to_nodes"
}

start_services() {
  echo go >&"$to_nodes"
  deadline='' first_words=() last_words=()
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
    fail_launch "only $checked_nodes of $node_count nodes started within $ready_seconds s"
  elif [[ -z ${forced-} ]]; then
    forced=1 deadline=$((SECONDS + 3))
    { kill -TERM "$nodes_pid" && kill -CONT "$nodes_pid"; } 2>/dev/null
  else
    kill -KILL "$nodes_pid" 2>/dev/null
    return 1
  fi
  return 0
}
