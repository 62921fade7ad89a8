# --- What became of a service ---
# An accusation's weight says how surely its program failed first:
#   4  it was killed, or its log has a fatal error of its own
#   3  it ended
#   2  a process of it is frozen
#   1  its log only tells of another's fault
#   0  something else went wrong, which may be a symptom

weight=0
declare -A followed=() # a descriptor on each engine's log
declare -A outcomes=() # of the services that have ended

follow_log() { # NAME
  local descriptor
  : >>"logs/$1.log" && exec {descriptor}<"logs/$1.log" && followed[$1]=$descriptor
}

# An engine may take many seconds to end after a process of it has died, so its log is watched too.
check_child() { # NAME
  local news='' weight reason
  if kill -0 "${children[$1]}" 2>/dev/null; then
    [[ -z ${followed[$1]-} ]] || IFS= read -r -N 262144 -u "${followed[$1]}" news
    [[ -n $news && $news =~ ${log_says[died]}|${log_says[lost]} ]] || return 0
  fi
  examine "$1" || return 0
  # When Slurm ends a job it signals every process, and this shell's turn may be a moment later.
  pause 0.1
  fail "$1" "$reason" "$1"
}

# Sets weight and reason. False if the service lives, and its log shows nothing fatal.
examine() { # NAME
  local kind words step_outcome=${outcomes[$1]-}
  [[ -n $step_outcome ]] || kill -0 "${children[$1]}" 2>/dev/null || reap "${children[$1]}"
  outcomes[$1]=$step_outcome
  [[ -n $step_outcome || $(around_fatal_line "logs/$1.log" | tr -d '\0') =~ ${log_says[fatal]}|${log_says[died]}|${log_says[lost]} ]] || return 1
  read -r kind words < <(root_cause "logs/$1.log" | without_secrets)
  case $kind,$step_outcome in
  fatal,*) weight=4 reason=$words ;;
  *,) return 1 ;;
  echo,*'signal KILL')
    weight=4 reason=$step_outcome
    # An engine that ends its own processes may kill itself with them.
    [[ ! $(tail -c 65536 "logs/$1.log" | tr -d '\0') =~ ${log_says[leaving]} ]] || weight=1 reason=$words
    ;;
  *,*'signal KILL') weight=4 reason=$step_outcome ;;
  echo,*) weight=1 reason=$words ;;
  *,*signal*) weight=4 reason=$step_outcome${words:+: $words} ;;
  error,*) weight=3 reason=$words ;;
  stopped,*) weight=3 reason="was told to stop by a signal from outside the job" ;;
  *) weight=3 reason=$step_outcome ;;
  esac
}

# Answers the launcher's `why`.
testify() {
  local name weight reason file stat group
  local -A frozen=()
  for file in /proc/[0-9]*/stat; do
    read -r stat <"$file" || continue
    [[ $stat == *') T '* ]] || continue
    read -r _ _ group _ <<<"${stat##*)}"
    frozen[$group]="its process ${stat%)*}) is stopped"
  done
  # These go first, since reading logs on a busy node may outlast the inquiry.
  for name in "${!children[@]}"; do
    reason=${frozen[${children[$name]}]-}
    [[ $name == .* || -z $reason ]] || accuse 2 "$name" "$reason" "$name"
  done
  for name in "${!children[@]}"; do
    [[ $name == .* ]] || ! examine "$name" || accuse "$weight" "$name" "$reason" "$name"
  done
  tell testified
}
