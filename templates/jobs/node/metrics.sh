# shellcheck shell=bash disable=SC2034,SC2154
# --- The engines' metrics ---
# They are at /metrics on the port of an engine's probe. The engine's table `engine_metrics` adds each to a figure:
#   requests                  running or waiting now
#   finished, generated       requests and tokens so far
#   activity                  anything else whose change shows progress
#   cache_queries, cache_hits tokens, of the prefix cache
#   preemptions
#   transfers, failed_transfers, transferred_bytes   of KV, on whichever side counts them
# Its function `engine_figures`, if it has one, may then mend `figures`. What stays unset is not judged.

engines=() all_were_read=1 is_second_look=0
declare -A role_of=() node_of=()
declare -A counted=() gained=() # by "SERVICE FIGURE": since the boot, and between the last two readings

# Fills the caller's `figures`, summing over labels.
read_figures() { # <METRICS
  local - line figure value
  set +x
  figures=()
  while IFS= read -r line || [[ -n $line ]]; do
    [[ $line == [a-zA-Z]* ]] || continue
    figure=${engine_metrics[${line%%[\{ ]*}]-}
    [[ -n $figure ]] || continue
    [[ $line == *'}'* ]] && value=${line##*\} } || value=${line#* }
    value=${value%% *}
    if [[ $figure == activity ]]; then
      figures[activity]+=,$value
    elif to_whole_number value; then
      figures[$figure]=$((${figures[$figure]:-0} + value))
    fi
  done
  ! declare -F engine_figures >/dev/null || engine_figures
}

# Rounds a variable such as 7.6e+07 down. printf would read it by the user's locale.
to_whole_number() { # VARIABLE
  local digits places exponent
  [[ ${!1} =~ ^([0-9]+)\.?([0-9]*)([eE]([+-]?)([0-9]+))?$ ]] || return
  digits=${BASH_REMATCH[1]}${BASH_REMATCH[2]}000000000000000000
  exponent=${BASH_REMATCH[4]}10#${BASH_REMATCH[5]:-0}
  places=$((${#BASH_REMATCH[1]} + exponent))
  printf -v "$1" %d "$((10#0${digits:0:places < 0 ? 0 : places}))"
}

# Keeps each engine's metrics in metrics/NAME/, and sets `counted` and `gained`.
read_engines() { # NAME
  local folder=metrics/$1 fetches=() engine figure
  local -A figures
  engines=() all_were_read=1
  ((is_second_look)) || gained=()
  mkdir -p "$folder"
  for_services fetch_metrics
  wait "${fetches[@]}"
  for engine in "${engines[@]}"; do
    [[ -s $folder/$engine.prom ]] || { all_were_read=0 && continue; }
    read_figures <"$folder/$engine.prom"
    for figure in "${!figures[@]}"; do
      [[ $figure != activity ]] || continue
      gained[$engine $figure]=$((${gained[$engine $figure]:-0} + ${figures[$figure]} - ${counted[$engine $figure]:-0}))
      counted[$engine $figure]=${figures[$figure]}
    done
  done
  ! counts_transfers || tell transfers "$(transfers_json counted)"
}

fetch_metrics() {
  local address file=$folder/$name.prom
  is_engine && find_address || return 0
  engines+=("$name") role_of[$name]=$command node_of[$name]=$node
  { fetch 10 --fail --output "$file" "http://$address/metrics" || rm -f "$file"; } &
  fetches+=("$!")
}

# Prints the sum of a figure over the engines, or nothing if none has it.
total() { # counted|gained FIGURE [ROLE_PATTERN]
  local -n table=$1
  local engine sum=''
  for engine in "${engines[@]}"; do
    [[ ${role_of[$engine]} =~ ${3:-.} && -n ${table[$engine $2]-} ]] && sum=$((sum + ${table[$engine $2]}))
  done
  echo "$sum"
}
