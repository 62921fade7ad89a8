# shellcheck shell=bash disable=SC2034,SC2154
# --- Proof that KV moved ---
# Decode can compute a prompt for itself and still answer, so only the engines' own counts tell.

is_split() { [[ " ${engine_commands[*]} " == *' prefill '* ]]; }

counts_transfers() { is_split && [[ -n $(total counted transfers) ]]; }

transfers_json() { # counted|gained
  local succeeded failed bytes
  succeeded=$(total "$1" transfers) failed=$(total "$1" failed_transfers) bytes=$(total "$1" transferred_bytes)
  echo "{\"succeeded\": ${succeeded:-null}, \"failed\": ${failed:-null}, \"bytes\": ${bytes:-null}}"
}

transfers_succeeded() {
  local engine failed
  is_split || return 0
  for engine in "${engines[@]}"; do
    failed=${gained[$engine failed_transfers]:-0}
    ((failed <= 0)) ||
      disprove_transfer "$engine" "it counts $failed failed and ${gained[$engine transfers]:-0} done$(cause_in "$engine")" || return
  done
}

kv_moved() { # NAME COMPLETED_REQUESTS
  local engine moved answering='' since=gained
  is_split || return 0
  if ! counts_transfers || ((!all_were_read)); then
    [[ -n ${is_unproven-} ]] || say "warning: the engines' metrics do not say whether KV moves from prefill to decode"
    is_unproven=1
    return 0
  fi
  if ((${prefills_some:-0})); then
    [[ $current_phase != routing ]] || return 0
    since=counted
  fi
  for engine in "${engines[@]}"; do
    # The watch's own requests skip prefill, and ask for one token.
    [[ ${role_of[$engine]} == decode && ${gained[$engine generated]:-0} -gt ${gained[$engine finished]:-0} ]] || continue
    : "${answering:=$engine}"
    [[ $since == gained && ${gained[$engine transfers]-} == 0 && $(total gained transfers decode) -gt 0 ]] || continue
    disprove_transfer "$engine" "it answered requests and fetched no KV, though other engines did"
    return
  done
  moved=$(total "$since" transfers)
  [[ $moved -le 0 && (-n $answering || $2 -gt 0 && $(total gained finished) != 0) ]] || return 0
  # An engine may count a transfer a moment after it has answered.
  if ((!is_second_look)); then
    sleep 1
    is_second_look=1 figures_are_true "$@"
    return
  fi
  for engine in "${engines[@]}"; do
    [[ ${role_of[$engine]} != decode || ${counted[$engine generated]:-1} == 0 ]] || break
  done
  disprove_transfer "$engine" "requests were answered and no KV moved, so decode computed the prompts itself; check that the router and both roles use the same connector"
}

# Names the engines of the other role whose address is in this one's errors, else all of them.
disprove_transfer() { # ENGINE DETAIL
  local engine errors='' line peers=() named=() from to=$1
  while IFS= read -r line; do
    [[ $line != *ERROR* ]] || errors+=" $line "
  done < <(tail -c 262144 "logs/$1.log" 2>/dev/null)
  for engine in "${engines[@]}"; do
    [[ ${role_of[$engine]} != "${role_of[$1]}" ]] || continue
    peers+=("$engine")
    [[ $errors != *[!0-9]"${node_ips[${node_of[$engine]}]}"[!0-9]* ]] || named+=("$engine")
  done
  ((${#named[@]} == 0)) || peers=("${named[@]}")
  from=$(json_join "${peers[@]:0:4}")
  ((${#peers[@]} <= 4)) || from+=" and $((${#peers[@]} - 4)) more"
  [[ ${role_of[$1]} == decode ]] || to=$from from=$1
  disprove "$1" "the KV transfer from $from to $to failed: $2" "$1" "${node_of[$1]}"
}
