# shellcheck shell=bash disable=SC2034,SC2154
# --- eval.min-score ---

# Sets the problem and the verdict of `evaluate`. A tag's tasks have other names than it, and are then all judged.
judge_scores() { # MIN_SCORE METRIC TASK...
  local - LC_ALL=C task judged=("${@:3}") metric score least
  local -A figures_of=()
  set +x
  read_scores
  ((${#figures_of[@]} > 0)) || { problem="wrote no scores to hold against eval.min-score" && return; }
  for task in "${@:3}"; do [[ -n ${figures_of[$task]-} ]] || judged=("${!figures_of[@]}"); done
  least=$(billionths "$1")
  for task in "${judged[@]}"; do
    find_score "${figures_of[$task]}" "$2" || { problem="gave $task no score${2:+ named $2}" && return; }
    say "$task scored $score in $metric"
    (($(billionths "$score") < least)) || continue
    verdict=below-minimum problem="$task scored $score in $metric, and eval.min-score is $1"
    return
  done
}

# Fills figures_of with the members of each task's object under `results`, if they hold a score.
read_scores() {
  local file text entry='^,?"([^"]+)":\{([^{}]*)\}'
  for file in results*.json */results*.json */*/results*.json; do
    [[ -f $file ]] || continue
    text=$(tr -d ' \t\r\n' <"$file")
    [[ $text =~ \"results\":\{((,?\"[^\"]+\":\{[^{}]*\})*) ]] || continue
    text=${BASH_REMATCH[1]}
    while [[ $text =~ $entry ]]; do
      [[ ${BASH_REMATCH[2]} != *[!\"],[!\"]* ]] || figures_of[${BASH_REMATCH[1]}]=${BASH_REMATCH[2]}
      text=${text:${#BASH_REMATCH[0]}}
    done
  done
}

# Sets metric and score to the first whose name, such as `exact_match,strict-match`, is or starts with the wanted one.
find_score() { # MEMBERS WANTED
  local rest=$1 member='"([^",]+,[^",]+)":([^,]*)'
  while [[ $rest =~ $member ]]; do
    metric=${BASH_REMATCH[1]} score=${BASH_REMATCH[2]} rest=${rest#*"${BASH_REMATCH[0]}"}
    [[ $metric != *_stderr,* && (-z $2 || $metric, == "$2",*) ]] || continue
    [[ $score =~ ^-?[0-9][0-9.eE+-]*$ ]]
    return
  done
  return 1
}

billionths() { # NUMBER
  local plain
  printf -v plain %.12f "$1"
  printf %.0f "${plain}e9"
}
