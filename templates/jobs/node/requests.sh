# shellcheck shell=bash disable=SC2034,SC2154
# --- Requests of the job's own ---

# Prefill and decode first meet on a real request, so healthy engines alone prove little.
pass_first_request() {
  local attempt code limit
  read_engines ready
  for attempt in 1 2 3 4 5; do
    limit=$((ready_deadline - SECONDS))
    ((limit > 5)) || limit=5
    code=$(send_completion "$limit") || code=000
    [[ $code != 200 ]] || break
    read_engines first-completion
    transfers_succeeded || fail "${disproof[@]}"
    ((SECONDS < ready_deadline)) || break
    sleep "0.$((attempt * 2 - 1))"
  done
  [[ $code != 000 ]] || fail "$entry_program" "the first completion got no answer in time" "$entry_service"
  [[ $code == 200 ]] || fail "$entry_program" "the first completion failed with HTTP $code$(server_reason <logs/test-request.log)" test-request
  figures_are_true first-completion 1 || fail "${disproof[@]}"
}

# Prints the HTTP status.
send_completion() { # SECONDS
  post "$1" "127.0.0.1:$entry_port/v1/completions" --output logs/test-request.log --write-out '%{http_code}' <<<"$test_request"
}

post() { # SECONDS ADDRESS:PORT/PATH [CURL_OPTION...] <BODY
  fetch "$1" --header 'Content-Type: application/json' --data-binary @- "${@:3}" "http://$2"
}

# Prints a request for the job's model.
request_with() { # JSON_MEMBERS
  printf '%s,%s}' "${test_request%,\"prompt\":*}" "$1"
}

# Prints `: ` and the message of an error's body, if it has one.
server_reason() { # <BODY
  local body message='"(message|detail|error)": *"(([^"\\]|\\.)+)"'
  body=$(without_secrets | plain_text | tr '\n' ' ') body=${body% }
  [[ ! $body =~ $message ]] || body=${BASH_REMATCH[2]//\\\"/\"}
  printf '%s' "${body:+: ${body:0:400}}"
}

# Clients print a refusal's status and drop its reason, so this sends a request like those of the loaded command.
why_refused() { # INPUT_TOKENS OUTPUT_TOKENS
  local - path=/v1/completions members tokens answer at
  set +x
  printf -v tokens '%*s' "$(($1 - 1))" ''
  members="\"prompt\":[${tokens// /100,}100]"
  [[ ${argv[*]} != *chat/completions* ]] ||
    path=/v1/chat/completions members="\"messages\":[{\"role\":\"user\",\"content\":\"a${tokens// / a}\"}]"
  members+=",\"max_tokens\":$2,\"stream\":true"
  for ((at = 1; at < ${#argv[@]}; at++)); do
    case ${argv[at - 1]} in
    --model | --served-model-name) members+=",\"model\":$(json_string "${argv[at]}")" ;;
    --extra-body) [[ ! ${argv[at]} =~ \{(.*:.*)\} ]] || members+=,${BASH_REMATCH[1]} ;;
    esac
  done
  # An answer that is not a refusal is cut off.
  IFS= read -r -N 4000 answer < <(request_with "$members" | post 10 "127.0.0.1:$entry_port$path" --no-buffer --write-out '\n%{http_code}')
  [[ ${answer##*$'\n'} != [45][0-9][0-9] ]] ||
    echo "; the server answers such a request with HTTP ${answer##*$'\n'}$(server_reason <<<"${answer%$'\n'*}")"
}

# What must hold after the first completion and after each step. Keeps the engines' metrics under NAME.
figures_are_true() { # NAME [COMPLETED_REQUESTS]
  read_engines "$1"
  runner hide "${result-}" "metrics/$1"/* results*.json eval/*/results*.json logs/test-request.log
  transfers_succeeded && proofs && kv_moved "$1" "${2:-0}"
}

# For a proof that finds the figures false. Returns false.
disprove() { # PROGRAM REASON [LOG [NODE]]
  disproof=("$@")
  return 1
}

# A deadlocked engine can look healthy, and each further point would wait out its time limit.
check_requests_pass() { # SECONDS
  local limit=$(($1 < 120 ? $1 : 120))
  await_worse_news
  send_completion "$limit" >/dev/null
  (($? != 28)) || fail "$entry_program" "${failed_points[-1]}, and then a single request got no answer in $limit s" "$entry_service"
}
