# shellcheck shell=bash disable=SC2034,SC2154
# --- Judging a point's result ---
# These work on the variables of `point`, and on its loaded command.

# Sets completed and the totals of tokens, and problem where the result is not sound.
judge_result() {
  local - text=''
  set +x
  [[ ! -f $result ]] || text=$(<"$result")
  completed=$(number_in_result completed)
  input_tokens=$(number_in_result total_input_tokens) output_tokens=$(number_in_result total_output_tokens)
  if [[ -f $result && ($needs_result == 1 || $text == '{'*) ]] && ! is_whole_json "$result"; then
    completed='' problem="${problem:+$problem, and }the result's file is cut short"
  elif [[ -z $completed ]]; then
    ((!needs_result)) || : "${problem:=the client wrote no result}"
  elif ((completed < least)); then
    problem="only $completed of $prompts requests completed, and $least must"
  elif [[ $output_tokens == 0 ]]; then
    problem="$completed requests completed, and they produced no output tokens"
  fi
  [[ -n $problem && ($problem == only* || $problem == *' exited '*) ]] || return 0
  [[ $(tail -c 65536 "logs/$name.log") =~ Bad\ Request|Not\ Found|Unprocessable|Too\ Large|Client\ Error || $completed == 0 ]] || return 0
  problem+=$(why_refused "$(asked ISL 1)" "$(asked OSL 1)")
}

number_in_result() { # KEY
  [[ ! $text =~ \"$1\":[[:space:]]*([0-9]+) ]] || echo "${BASH_REMATCH[1]}"
}

# Whether every string and object is closed. Without -r, `read` steps over escaped quotes.
is_whole_json() { # FILE
  local LC_ALL=C parts at braces=''
  # shellcheck disable=SC2162
  IFS='"' read -d '' -a parts < <(tr -c '"\\{}' x <"$1" | tr -s x && printf x)
  for ((at = 0; at < ${#parts[@]}; at += 2)); do braces+=${parts[at]//x/}; done
  local opened=${braces//\}/}
  ((${#parts[@]} % 2 == 1 && ${#opened} > 0 && 2 * ${#opened} == ${#braces}))
}

# Prints a number that the loaded command is told.
asked() { # VARIABLE DEFAULT
  local - entry value=$2
  set +x
  for entry in "${env[@]}"; do [[ ! $entry =~ ^$1=([0-9.]+)$ ]] || value=${BASH_REMATCH[1]}; done
  echo "$value"
}

# Adds to flags what makes a passed point's figures differ from what the recipe describes.
flag_distortions() {
  local hits queries preemptions
  preemptions=$(total gained preemptions)
  ((preemptions <= 0)) || flags+=("requests were preempted $preemptions times, so the KV cache is too small for this load")
  ((completed > 0)) || return 0
  flag_length prompts "$input_tokens" "$(asked ISL 0)"
  flag_length answers "$output_tokens" "$(asked OSL 0)"

  hits=$(total gained cache_hits 'prefill|aggregated') queries=$(total gained cache_queries 'prefill|aggregated')
  ((input_tokens > 0)) || return 0
  # A warm-up repeats one of the prompts, and is not measured.
  ((queries <= input_tokens)) || hits=$((hits - (queries - input_tokens)))
  ((20 * (hits - input_tokens / completed) <= input_tokens)) ||
    flags+=("at least $((100 * hits / input_tokens))% of the prompts' tokens came from the prefix cache")
}

# Lengths are drawn from between ratio × length and length. A tenth and a template's few tokens beyond that are near enough.
flag_length() { # WHAT TOKENS LENGTH
  local LC_ALL=C mean percent shortest
  [[ -n $2 && $3 != 0 ]] || return 0
  printf -v percent %.0f "$(asked RANDOM_RANGE_RATIO 1)e2"
  mean=$(($2 / completed)) shortest=$(($3 * percent / 100))
  ((mean < shortest * 9 / 10 - 1 || mean > $3 * 11 / 10 + 32)) || return 0
  ((shortest == $3)) && shortest='' || shortest+=' to '
  flags+=("the $1 had $mean tokens on average, and $shortest$3 were asked for")
}
