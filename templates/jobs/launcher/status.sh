# --- status.json and the verdict ---

cause=() phases=() points=() searches=()
phase='' url='' kv_transfers=null
evaluation=null profiles=() started_at=$(date -u +%FT%TZ)

begin_phase() { # NAME
  local now spent
  [[ $1 != "$phase" ]] || return 0
  # The signal that ends a job also ends whatever program runs at that moment.
  now=$(date +%s%3N) || now=$(date +%s%3N)
  if [[ -n $phase ]]; then
    spent=$((now > phase_start ? now - phase_start : 0)) # a clock can be set back
    phases+=("$(printf '"%s": %d.%03d' "$phase" $((spent / 1000)) $((spent % 1000)))")
  fi
  phase=$1 phase_start=$now
}

# Replaced in one step, so that a reader never sees half of it.
write_status() {
  local attempt
  for attempt in 1 2; do status_json >.status.tmp && mv -f .status.tmp status.json && return; done
  end_with FAILED '' disk "cannot write to $RUN_DIR: the disk is full, a quota is spent, or the folder is gone"
} 2>/dev/null

# Takes room for the verdict while the disk has some.
reserve_status() { printf '%131072s' '' >.status.spare; } 2>/dev/null

# Overwriting takes no new room, and JSON may end in spaces.
write_last_status() {
  write_status || { status_json 1<>.status.spare && mv -f .status.spare status.json; }
  rm -f .status.spare .status.tmp
} 2>/dev/null

status_json() {
  cat <<JSON
{
  "format": 1,
  "job": $(json_string "$job_name"),
  "jobId": $(json_string "${SLURM_JOB_ID-}"),
  "state": "$state",
  "host": $(json_string "$(</proc/sys/kernel/hostname)"),
  "pid": $$,
  "startedAt": "$started_at",
  "modelDir": $(json_string "${MODEL_DIR-}"),
  "resumes": $(json_string "$([[ ! -f resume.txt ]] || { IFS= read -r run <resume.txt && echo "$run"; })"),
  "phase": $(json_string "$phase"),
  "url": $(json_string "$url"),
  "cause": $(cause_json),
  "phaseSeconds": {$(json_list "${phases[@]}")},
  "kvTransfers": $kv_transfers,
  "eval": $evaluation,
  "profiles": [$(json_list "${profiles[@]}")],
  "searches": [$(json_list "${searches[@]}")],
  "points": [$(json_list "${points[@]}")]
}
JSON
}

cause_json() {
  local tail
  ((${#cause[@]} > 0)) || { echo null && return; }
  printf -v tail '%s\n' "${cause[@]:4}"
  printf '{%s}' "$(json_list "\"node\": ${cause[0]:-null}" "\"host\": $(json_string "$(cause_host)")" \
    "\"program\": $(json_string "${cause[1]}")" "\"reason\": $(json_string "${cause[2]}")" \
    "\"log\": $(json_string "${cause[3]-}")" "\"logTail\": $(json_string "${tail%$'\n'}")")"
}

cause_host() { [[ ! ${cause[0]} =~ ^[0-9]+$ ]] || echo "${hosts[cause[0]]-}"; }

json_list() { # ITEM...
  local items
  (($# > 0)) || return 0
  printf -v items ',\n    %s' "$@"
  printf '%s\n  ' "${items#,}"
}

print_verdict() {
  local host advice=''
  if ((${#cause[@]} == 0)); then
    show "$state: results are in $RUN_DIR"
    return
  fi
  host=$(cause_host)
  [[ ! -f resume.json || ${cause[1]} == resume ]] || : "${is_resumable:=1}"
  # A job that serves has no step left.
  [[ ${is_resumable-} != 1 || -n $url ]] || printf -v advice '. To keep what passed: %s --resume %q' "$(resume_command)" "$RUN_DIR"
  show "$state${cause[0]:+ on node ${cause[0]}}${host:+ ($host)}: ${cause[1]}: ${cause[2]%"${advice:+.}"}$advice"
  ((${#cause[@]} <= 4)) || show "The end of ${cause[3]:-its output}:" "${cause[@]:4}"
}
