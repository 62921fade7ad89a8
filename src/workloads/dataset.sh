# shellcheck shell=bash disable=SC2034,SC2154
# --- Data sets ---
# A client opens its file only once the engines are up, so what it would refuse is refused here.

dataset_is_readable() { # FILE [FIRST_CHARACTER]
  local start
  [[ -f $1 && -r $1 && -s $1 ]] || fail preflight "cannot read the data set $1, or it is empty; in a container, mount its folder"
  start=$(head -c 4096 -- "$1" | tr '\0' '?' | tr -d ' \t\r\n')
  [[ -z ${2-} || $start == "$2"[\"\{]* ]] ||
    fail preflight "the data set $1 does not start as JSON with $2; check dataset.format, and save it as UTF-8 with no byte order mark"
}

# Looks at the first thousand lines.
prompts_have() { # FILE KEY...
  local - lines
  set +x
  mapfile -t -n 1000 lines <"$1"
  lines_have "$@"
}

# A trace is replayed from its start, and never drawn from again.
trace_suffices() { # FILE REQUESTS|all [TICKS_A_SECOND SECONDS]
  local - lines line all
  set +x
  all=$(requests_in "$1")
  set -- "$1" "${2/all/$all}" "${@:3}"
  ((all <= $2)) || say "no point replays more than the first $2 of the $all requests of $1"
  mapfile -t -n "$2" lines <"$1"
  [[ ${lines[0]-} != *$'\r'?* ]] || mapfile -t -d $'\r' -n "$2" lines <"$1"
  ((${#lines[@]} == $2)) ||
    fail preflight "the trace $1 has ${#lines[@]} requests, but a point replays $2; lower min-prompts or prompts-per-concurrency"
  for line in "${lines[@]}"; do [[ $line == *[![:space:]]* ]] || fail preflight "the trace $1 has an empty line"; done
  (($# > 2)) || return 0
  lines_have "$1" timestamp input_length output_length hash_ids
  [[ ${lines[-1]} =~ \"timestamp\":\ *([0-9]{1,18}) ]] || return 0
  ((BASH_REMATCH[1] / $3 < $4)) ||
    fail preflight "request $2 of the trace $1 is due after $((BASH_REMATCH[1] / $3)) s, and timeouts.benchmark is $4 s; raise that, or set min-prompts to replay fewer. Its times must count from 0, in the unit of dataset.format"
}

# Counts the lines that are not blank. The client ends one at a lone CR too.
requests_in() { { tr -d ' \t' <"$1" && echo; } | tr -s '\r\n' '\n' | wc -l; }

# Runs a point with a prompt for each line of the trace, of which MILLIONTHS must complete.
whole_trace() { # FILE MILLIONTHS point|loose_point NAME COMMAND SECONDS CONCURRENCY RESULT [FLAG...]
  local all count=()
  all=$(requests_in "$1")
  [[ $3 != point ]] || count=(--num-prompts "$all")
  "${@:3:5}" "$all" $(((all * $2 + 999999) / 1000000)) "${@:8}" "${count[@]}"
}

lines_have() { # FILE KEY...
  local index key
  for index in "${!lines[@]}"; do
    [[ ${lines[index]} == *[![:space:]]* ]] || continue
    for key in "${@:2}"; do
      [[ ${lines[index]} == *\""$key"\"* ]] || fail preflight "line $((index + 1)) of the data set $1 has no \"$key\""
    done
  done
}

# `vllm` may have a Python of its own, which its first line names.
vllm_reads_jsonl() {
  local line
  read -r line 2>/dev/null <"$(type -P vllm)" && [[ $line =~ ^#!(/[^\ ]*/python[0-9.]*)$ ]] || return 0
  (exec_in_env "${BASH_REMATCH[1]}" -c 'import importlib.util, sys; sys.exit(not importlib.util.find_spec("pandas"))') ||
    fail preflight "vLLM's client needs pandas to read a .jsonl file; use an image that has it, or install it in setup-script"
}
